import { execSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

/** What the declarations use that a project with an older `lib` lacks. */
const REFERENCES = ["es2022.error", "esnext.disposable"].map((lib) => `/// <reference lib="${lib}" />\n`);

/** Makes the entry points' declarations stand alone, and removes those that no user can reach. */
export function finishTypes() {
  const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
  const entries = Object.values(exports).flatMap(({ types }) => types ?? []);
  for (const entry of entries) writeFileSync(entry, REFERENCES.join("") + readFileSync(entry, "utf8"));

  const list = execSync(`npx tsc --ignoreConfig --module nodenext --listFilesOnly ${entries.join(" ")}`);
  const reached = new Set(`${list}`.split(/\r?\n/).map((file) => resolve(file)));
  for (const file of readdirSync("dist", { recursive: true }).map((name) => resolve("dist", name))) {
    if (file.endsWith(".d.ts") && !reached.has(file)) rmSync(file);
  }
}
