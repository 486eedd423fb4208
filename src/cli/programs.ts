import { fileURLToPath } from "node:url";

// The build bundles the commands into main.js, so only in this folder is a relative path the same before and after.
export const WATCHDOG_PROGRAM = fileURLToPath(new URL("./run/watchdog-main.js", import.meta.url));
export const REPLICA_PROGRAM = fileURLToPath(new URL("./demo/replica.js", import.meta.url));
