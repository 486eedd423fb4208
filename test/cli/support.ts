import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { SECRET, startCluster } from "../support/cluster.js";

export const MAIN = join(import.meta.dirname, "../../dist/cli/main.js");

export const cleanEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(QUORLOCK_|TMUX)/.test(name)),
);

export const until = (check) => vi.waitUntil(check, { timeout: 40_000, interval: 20 });

/** A process in a session of its own, so that it has no terminal. It is killed when the test ends. */
export function start(context, file, args, { env = {}, ...options } = {}) {
  const child = spawn(file, args, { detached: true, env: { ...cleanEnv, ...env }, ...options });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  child.stdin.on("error", () => {});
  const exited = new Promise((resolve) => child.on("exit", (code, signal) => resolve(code ?? signal)));
  const done = new Promise((resolve) =>
    child.on("close", (code, signal) => resolve({ code: code ?? signal, ...output })),
  );
  context.onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  const printed = (pattern, stream = "stdout") =>
    until(() => pattern.exec(output[stream])).catch(() => {
      throw new Error(`Never printed ${pattern}: ${JSON.stringify(output)}`);
    });
  return { child, output, exited, done, printed };
}

/** `args` is an array, or a string of words. */
export function quorlock(context, args, options = {}) {
  return start(context, process.execPath, [MAIN, ...(Array.isArray(args) ? args : args.split(" "))], options);
}

export const envOf = ({ voters }) => ({ QUORLOCK_VOTERS: voters.join(), QUORLOCK_SECRET: SECRET });

/** One cluster for a whole file, with `env` for commands and `locks` for the test itself. */
export function sharedCluster(options = {}) {
  const shared = {};
  const cleanUps = [];
  beforeAll(async () => {
    const cluster = await startCluster({ ...options, cleanUp: (task) => cleanUps.unshift(task) });
    Object.assign(shared, cluster, { env: envOf(cluster), locks: cluster.client({ label: "the test" }) });
  });
  afterAll(async () => {
    for (const task of cleanUps) await task();
  });
  return shared;
}

export const queued = (locks, name, count = 1) =>
  until(async () => (await locks.inspect(name)).pending.length === count);

/** Linux's letter for a process's state, or undefined if it has ended. */
export function stateOf(pid) {
  try {
    return /\) ([^ZX]) [^)]*$/.exec(readFileSync(`/proc/${pid}/stat`, "utf8"))?.[1];
  } catch {
    return undefined;
  }
}

/** A shell, its program, an orphan with no environment and a child in another session. All ignore polite signals. */
export const STUBBORN = `trap '' HUP INT QUIT TERM; sleep 50 & a=$!; b=$(env -i sleep 50 >/dev/null & echo $!)
setsid sleep 50 & echo "pids $$ $a $b $! of $PPID."; wait`;

export const PIDS = /pids ([\d ]+) of (\d+)\./;

/** Asks for the lock now. Resolves with those of `pids` that are alive at the instant that it is granted. */
export const aliveAtHandOver = (locks, name, pids, options = {}) =>
  locks.request(name, options, () => pids.split(" ").filter(stateOf));
