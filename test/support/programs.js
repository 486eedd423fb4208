import { execFileSync } from "node:child_process";
import { chownSync, existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";

// Debian keeps PostgreSQL's server programs off the PATH.
const POSTGRES = "/usr/lib/postgresql";
const versions = existsSync(POSTGRES) ? readdirSync(POSTGRES).sort((a, b) => b - a) : [];
const folders = [
  ...versions.map((version) => join(POSTGRES, version, "bin")),
  ...(process.env.PATH ?? "").split(delimiter),
];

export const pathOf = (program) => folders.map((folder) => join(folder, program)).find(existsSync);

/** PostgreSQL refuses to run as root. For root, this gives `folder` to nobody, and returns that user's ids. */
export function unprivilegedOwnerOf(folder) {
  if (process.getuid() !== 0) return {};
  const [uid, gid] = ["-u", "-g"].map((flag) => Number(execFileSync("id", [flag, "nobody"])));
  chownSync(folder, uid, gid);
  return { uid, gid };
}
