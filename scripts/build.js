import { execSync } from "node:child_process";
import { rmSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
execSync("npx tsc", { stdio: "inherit" });
