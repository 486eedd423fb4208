import { setImmediate } from "node:timers";
import { keepShape } from "../protocol/shapes.js";
import { Fifo } from "./fifo.js";

/** Something that has collected messages. */
export interface Batch {
  flush(): void;
}

// The first messages of a turn of the event loop leave as soon as its promises have run, which keeps a lone
// caller's latency low. Any later ones wait for the turn's end, so a busy server still writes seldom.

const { nextTick } = process;
const sockets = new Fifo<Batch>();
/** These go last: while a voter in this process works, the others already have their messages. */
const pipes = new Fifo<Batch>();
let isFlushDue = false;

function flushEarly(): void {
  flushAll();
  setImmediate(flushLate);
}

function flushLate(): void {
  flushAll();
  isFlushDue = false;
}

export function flushSoon(batch: Batch, kind: "socket" | "pipe"): void {
  (kind === "socket" ? sockets : pipes).push(batch);
  if (isFlushDue) return;
  isFlushDue = true;
  nextTick(flushEarly);
}

/** Runs a server's handler. Its answers wait for no promise, so they can leave the moment it returns. */
export function answering(handle: () => void): void {
  const isFirst = !isFlushDue;
  isFlushDue = true;
  try {
    handle();
  } finally {
    if (isFirst) flushEarly();
  }
}

export function flushAll(): void {
  for (let batch = sockets.shift() ?? pipes.shift(); batch; batch = sockets.shift() ?? pipes.shift())
    batch.flush();
}

keepShape(setImmediate(() => {}));
