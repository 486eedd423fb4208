// A client process. An adapter's `open(config)` gives `operations`: each takes the run's settings and
// returns `withLock(name, section)`, which calls `section` while it holds the lock.
import { nowMs } from "../harness/clock.js";
import { runTasks } from "./loop.js";
import { usageWith } from "./usage.js";

let lock;
let readRecord;
let endHolds;

const SOLO = { tasks: 1, untilMs: Number.POSITIVE_INFINITY };

export async function open({ adapter, config }) {
  const startedMs = nowMs();
  const module = await import(`../adapters/${adapter}.js`);
  const importedMs = nowMs();
  lock = await module.open(config);
  await lock.operations.request(SOLO)(`first-${process.pid}`, () => {});
  return { importMs: importedMs - startedMs, firstLockMs: nowMs() - importedMs };
}

export const usage = () => usageWith(lock.stats?.());

export async function run(settings) {
  readRecord = await runTasks(lock.operations[settings.operation ?? "request"](settings), settings);
}

/** Apart from `run`, so that copying the record is not billed to the lock. */
export function takeRecord() {
  const record = readRecord();
  readRecord = undefined;
  return record;
}

/** Runs beside a 1 ms timer, and gives the longest time between two of its calls. */
export async function runBesideTimer(settings) {
  let lastMs = nowMs();
  let longestGapMs = 0;
  const tick = () => {
    const atMs = nowMs();
    if (atMs >= settings.fromMs) longestGapMs = Math.max(longestGapMs, atMs - lastMs);
    lastMs = atMs;
  };
  const timer = setInterval(tick, 1);
  await run(settings).finally(() => clearInterval(timer));
  tick();
  return longestGapMs;
}

export const ping = () => {};

/** Takes the names `held-0` and up, and keeps them until `letGo`. */
export async function hold(count) {
  const names = Array.from({ length: count }, (_, index) => `held-${index}`);
  if (lock.holdAll) {
    endHolds = await lock.holdAll(names);
    return;
  }
  const withLock = lock.operations.request({ ...SOLO, tasks: count });
  let end;
  const ended = new Promise((resolve) => {
    end = resolve;
  });
  const requests = [];
  endHolds = () => {
    end();
    return Promise.all(requests);
  };
  const take = (name) =>
    new Promise((resolve, reject) => {
      const stay = () => {
        resolve();
        return ended;
      };
      requests.push(withLock(name, stay));
      requests.at(-1).catch(reject);
    });
  await Promise.all(names.map(take));
}

export async function letGo() {
  await endHolds();
}

/** The mean time of a try at a name that another process has taken with `hold`. */
export async function timeRefusalMs(seconds) {
  const tryLock = lock.operations.try(SOLO);
  const intrude = () => {
    throw new Error("EXCLUSION BROKEN: a try got a lock that another process holds");
  };
  const startedMs = nowMs();
  let tries = 0;
  for (; nowMs() < startedMs + seconds * 1000; tries++) await tryLock("held-0", intrude);
  return (nowMs() - startedMs) / tries;
}

export async function timeQueryMs(expected) {
  const startedMs = nowMs();
  const { length } = await lock.listHeld();
  if (length !== expected) throw new Error(`the query listed ${length} of ${expected} locks`);
  return nowMs() - startedMs;
}
