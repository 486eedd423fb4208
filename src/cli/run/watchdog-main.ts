// The watchdog's process. Orders arrive on standard input, whose end means that `run` has died.
import { writeSync } from "node:fs";
import { Family } from "./family.js";
import { monotonicMs, send } from "./processes.js";
import type { Orders } from "./watchdog.js";

const runPid = process.ppid;
let orders: Orders | undefined;
let timer: NodeJS.Timeout | undefined;
let partialLine = "";

function tell(word: "ready" | "expired"): void {
  try {
    writeSync(1, word);
  } catch {
    // `run` has died, and standard input is about to say so.
  }
}

function review(): void {
  if (!orders) return;
  clearTimeout(timer);
  const leftMs = orders.terminateAt - monotonicMs();
  if (leftMs > 0) {
    // After a stall of this process, newer orders may be waiting to be read.
    timer = setTimeout(() => setImmediate(review), leftMs);
    return;
  }
  tell("expired");
  // Frozen just as it starts the command, `run` would go on to start it without the lock.
  if (orders.family.pid === undefined && process.ppid === runPid) send(runPid, "SIGKILL");
  new Family(orders.family).end(orders.killAt);
  process.exit();
}

function runDied(): void {
  if (orders) new Family(orders.family).kill();
  process.exit();
}

// A service manager signals every process of a unit, and the command may take long to stop.
for (const signal of ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2"])
  process.on(signal, () => {});

process.stdin.setEncoding("utf8").on("end", runDied).on("error", runDied);
process.stdin.on("data", (text: string) => {
  const lines = (partialLine + text).split("\n");
  partialLine = lines.pop() as string;
  const latest = lines.pop();
  if (latest) orders = JSON.parse(latest) as Orders;
  review();
});
tell("ready");
