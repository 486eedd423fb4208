// The timed loop, which is the same for every lock.
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { nowMs } from "../harness/clock.js";
import { HoldLog } from "../harness/holds.js";
import { addToHistogram, newHistogram } from "../harness/statistics.js";
import { isSolo } from "../harness/workloads.js";

async function runTask(withLock, run, record, log) {
  const { names, hold, pauseMs, fromMs, untilMs } = run;
  // A new prefix for each run, so that nothing left by one run helps or hinders the next.
  const prefix = `${run.namePrefix ?? ""}${run.runId}-`;
  const onlyName = `${prefix}0`;
  let nameId = 0;
  let askedMs = 0;
  let entered = true;

  function enter() {
    const atMs = nowMs();
    entered = true;
    record.allCycles++;
    if (atMs >= fromMs) {
      if (atMs < untilMs) record.timedCycles++;
      addToHistogram(record.waits, atMs - askedMs);
      if (atMs - askedMs > record.longestMs) record.longestMs = atMs - askedMs;
    }
    return log?.enter(nameId, atMs);
  }
  async function enterAndStay() {
    const row = enter();
    await (hold === "turn" ? nextTurn() : sleep(hold));
    log?.exit(row, nowMs());
  }
  const section = hold === undefined ? enter : enterAndStay;

  for (let atMs = nowMs(); atMs < untilMs; atMs = nowMs()) {
    askedMs = atMs;
    entered = false;
    if (names === undefined) nameId = record.namesMade++;
    else if (names > 1) nameId = Math.floor(Math.random() * names);
    await withLock(names === 1 ? onlyName : prefix + nameId, section);
    if (pauseMs) await sleep(pauseMs);
  }
  // A poller that gave up when the run ended has waited at least this long.
  if (!entered) record.longestMs = Math.max(record.longestMs, nowMs() - askedMs);
}

/** Loops on `withLock(name, section)` until the run's end, then lets the waiting tasks finish. */
export async function runTasks(withLock, run) {
  const record = { allCycles: 0, timedCycles: 0, namesMade: 0, longestMs: 0, waits: newHistogram() };
  // A lone task has nobody to overlap with, and may make millions of cycles a second.
  const log = isSolo(run) ? undefined : new HoldLog();
  await Promise.all(Array.from({ length: run.tasks }, () => runTask(withLock, run, record, log)));
  return () => ({ ...record, holds: log?.rows() ?? new Float64Array() });
}
