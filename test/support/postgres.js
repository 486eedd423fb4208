import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { pathOf, unprivilegedOwnerOf } from "./programs.js";
import { dieWithParent } from "./replica.js";

function findPostgres() {
  const program = pathOf("postgres");
  if (!program) throw new Error("PostgreSQL is not installed (apt-get install postgresql).");
  return program;
}

/**
 * A throw-away PostgreSQL on a Unix socket, which needs no port and is reachable from any network namespace.
 * Resolves to its `url`, for `pg`. `cleanUp` is handed the function that stops it and removes its files.
 * In a test: `startPostgres(context.onTestFinished, needs(context, "postgres"))`.
 */
export async function startPostgres(cleanUp, program = findPostgres()) {
  const folder = mkdtempSync(join(tmpdir(), "quorlock-postgres-"));
  const stopping = new AbortController();
  let ended;
  cleanUp(async () => {
    stopping.abort();
    await ended;
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  const options = { cwd: folder, env: { LC_ALL: "C" }, signal: stopping.signal, killSignal: "SIGQUIT" };
  Object.assign(options, unprivilegedOwnerOf(folder));
  const initArgs = ["-D", folder, "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync"];
  const initializing = promisify(execFile)(join(dirname(program), "initdb"), initArgs, options);
  ended = new Promise((resolve) => initializing.child.on("close", resolve));
  await initializing;
  const [command, ...args] = [...dieWithParent("QUIT"), program, "-D", folder, "-h", "", "-k", folder, "-F"];
  // In a group of its own, so that Ctrl-C reaches only its owner, which stops it last.
  const server = spawn(command, args, { ...options, detached: true, stdio: ["ignore", "ignore", "pipe"] });
  ended = new Promise((resolve) => server.on("close", resolve));
  let log = "";
  await new Promise((resolve, reject) => {
    server.stderr.on("data", (text) => {
      log = (log + text).slice(-4000);
      if (log.includes("ready to accept connections")) resolve();
    });
    once(server, "close").then(() => reject(new Error(`PostgreSQL did not start:\n${log}`)), reject);
  });
  return { url: `postgresql://test@localhost/postgres?host=${encodeURIComponent(folder)}` };
}
