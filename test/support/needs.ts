import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";

// Debian keeps PostgreSQL's server programs off the PATH.
const POSTGRES = "/usr/lib/postgresql";
const folders = [
  ...(existsSync(POSTGRES) ? readdirSync(POSTGRES).map((version) => join(POSTGRES, version, "bin")) : []),
  ...(process.env.PATH ?? "").split(delimiter),
];

/** The path of an installed program. Without it the test is skipped with the reason, and fails in CI. */
export function needs(context, ...names) {
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (found) return found;
  const reason = `${names[0]} is not installed`;
  if (process.env.CI) throw new Error(`${reason}, and CI skips nothing`);
  console.warn(`Skipped "${context.task.name}": ${reason}.`);
  return context.skip(reason);
}
