// Installs the peers' packages when the lock file is newer than the last install.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";

const folder = import.meta.dirname;
const modifiedAt = (path) => statSync(join(folder, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modifiedAt("node_modules/.package-lock.json") < modifiedAt("package-lock.json")) {
  execSync("npm ci --ignore-scripts --no-audit --no-fund", { cwd: folder, stdio: ["ignore", 2, 2] });
}
