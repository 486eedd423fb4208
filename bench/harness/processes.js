// Every child process and temporary folder is made here, so that `cleanUp` can end them all.
import { fork, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sum } from "./statistics.js";

const CALL_TIMEOUT_MS = 60_000;
const STOP_TIMEOUT_MS = 15_000;
const children = new Map();
const folders = [];
const usedPorts = new Set();
let cleaning = false;

function refuseWhileCleaning() {
  if (cleaning) throw new Error("the benchmark is stopping");
}

export function temporaryFolder() {
  refuseWhileCleaning();
  folders.push(mkdtempSync(join(tmpdir(), "quorlock-bench-")));
  return folders.at(-1);
}

/** Picks below the kernel's ephemeral range, so that no outgoing connection takes the port meanwhile. */
export async function freePort() {
  for (let attempt = 0; attempt < 1000; attempt++) {
    const port = randomInt(10_000, 20_000);
    if (usedPorts.has(port)) continue;
    usedPorts.add(port);
    const probe = createServer().listen(port, "127.0.0.1");
    try {
      await once(probe, "listening");
      await once(probe.close(), "close");
      return port;
    } catch (error) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
  throw new Error("found no free port from 10000 to 19999");
}

export const freePorts = (count) => Promise.all(Array.from({ length: count }, freePort));
export const loopback = (port) => `127.0.0.1:${port}`;

function track(child, stopSignal) {
  const ended = new Promise((resolve) => child.once("exit", resolve).on("error", resolve));
  children.set(child, { ended, stopSignal });
  ended.then(() => children.delete(child));
  return child;
}

export async function stop(child) {
  const tracked = children.get(child);
  if (!tracked) return;
  child.kill(tracked.stopSignal);
  const timer = setTimeout(() => child.kill("SIGKILL"), STOP_TIMEOUT_MS);
  await tracked.ended;
  clearTimeout(timer);
}

export async function stopAll() {
  // Workers go first, or they would complain of their servers' end.
  await Promise.all([...children.keys()].filter((child) => child.connected).map(stop));
  await Promise.all([...children.keys()].map(stop));
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

export function cleanUp() {
  cleaning = true;
  return stopAll();
}

/** Starts a program and resolves once it has printed `ready` or, without that pattern, has exited with 0. */
export function launch(program, args, { ready, stopSignal = "SIGKILL", ...options } = {}) {
  refuseWhileCleaning();
  // Detached, so that Ctrl-C reaches only this process, which then stops the others in good order.
  const child = spawn(program, args, { ...options, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  track(child, stopSignal);
  return new Promise((resolve, reject) => {
    let output = "";
    const fail = (cause) => reject(new Error(`${program} ${cause}: ${output.trim().slice(-600)}`));
    setTimeout(fail, CALL_TIMEOUT_MS, "timed out").unref();
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output = output.slice(-2000) + chunk;
        if (ready?.test(output)) resolve(child);
      });
    }
    child.on("error", reject);
    child.on("close", (code) => (code === 0 && !ready ? resolve(child) : fail(`exited with ${code}`)));
  });
}

/** Runs a module of bench/workers in a process of its own; `call` invokes one of its exports. */
export function startWorker(module, { profileFolder, env } = {}) {
  refuseWhileCleaning();
  const child = fork(join(import.meta.dirname, "../workers/host.js"), [module], {
    detached: true,
    serialization: "advanced",
    stdio: ["ignore", 2, 2, "ipc"],
    env: { ...process.env, ...env },
    execArgv: profileFolder ? ["--cpu-prof", `--cpu-prof-dir=${profileFolder}`] : [],
  });
  // A profile is written only on an orderly exit.
  track(child, profileFolder ? "SIGTERM" : "SIGKILL");
  const pending = new Map();
  let nextId = 0;
  child.on("message", ({ id, ...reply }) => pending.get(id)?.(reply));
  child.on("exit", (code, signal) => {
    for (const settle of pending.values()) settle({ error: `the process exited with ${code ?? signal}` });
  });
  const call = (method, argument) =>
    new Promise((resolve, reject) => {
      const id = nextId++;
      const settle = ({ value, error }) => {
        clearTimeout(timer);
        pending.delete(id);
        if (error === undefined) resolve(value);
        else reject(new Error(`${module}.${method}: ${error}`));
      };
      const timer = setTimeout(settle, CALL_TIMEOUT_MS, { error: `no answer in ${CALL_TIMEOUT_MS} ms` });
      pending.set(id, settle);
      child.send({ id, method, argument }, (error) => error && settle({ error: error.message }));
    });
  return { call, stop: () => stop(child) };
}

/** Processes and threads may end between the listing and the reading. */
function unlessGone(read, fallback) {
  try {
    return read();
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return fallback;
    throw error;
  }
}

const readProc = (path) => unlessGone(() => readFileSync(`/proc/${path}`, "latin1"), "");

/** CPU time of these processes and their children (PostgreSQL forks for each connection). Linux only. */
export function cpuUsOf(pids) {
  if (pids.length === 0) return 0;
  if (process.platform !== "linux") return Number.NaN;
  const parentOf = (pid) => Number(readProc(`${pid}/stat`).split(") ").at(-1).split(" ")[1]);
  const family = readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0 && (pids.includes(pid) || pids.includes(parentOf(pid))));
  const threads = family.flatMap((pid) =>
    unlessGone(() => readdirSync(`/proc/${pid}/task`), []).map((thread) => `${pid}/task/${thread}`),
  );
  return sum(threads.map((thread) => Number(readProc(`${thread}/schedstat`).split(" ")[0]))) / 1e3;
}

/** CPU time that the host of a virtual machine has given to others, in seconds for all cores. 0 outside Linux. */
export const stolenSeconds = () => Number(readProc("stat").split(/\s+/)[8] ?? 0) / 100;
