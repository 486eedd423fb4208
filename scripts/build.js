import { execSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

/** The renewal thread ships as a string: a file of its own would be left behind by an application's bundler. */
function embedRenewalThread() {
  const [{ text }] = buildSync({
    entryPoints: ["src/net/renewal-worker.ts"],
    bundle: true,
    platform: "node",
    target: "node20",
    minifyWhitespace: true,
    write: false,
  }).outputFiles;
  writeFileSync(
    "src/net/renewal-source.generated.ts",
    `export const RENEWAL_SOURCE: string = ${JSON.stringify(text)};\n`,
  );
}

rmSync("dist", { recursive: true, force: true });
embedRenewalThread();
execSync("npx tsc", { stdio: "inherit" });
