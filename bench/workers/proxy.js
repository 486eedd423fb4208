// A TCP proxy on loopback that holds every chunk for half of a round trip, in each direction.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { nowMs } from "../harness/clock.js";

// Node's timers count whole milliseconds, so the last of each wait is slept in slices, with reads between.
const SLICE_MS = 0.05;
const TIMER_SLACK_MS = 2;
const sleeper = new Int32Array(new SharedArrayBuffer(4));
const queue = [];
let oneWayMs = 0;

function deliver() {
  while (queue.length > 0 && queue[0].dueMs <= nowMs()) queue.shift().action();
  if (queue.length === 0) return;
  const remainingMs = queue[0].dueMs - nowMs();
  if (remainingMs > TIMER_SLACK_MS) {
    setTimeout(deliver, remainingMs - TIMER_SLACK_MS);
    return;
  }
  Atomics.wait(sleeper, 0, 0, Math.min(remainingMs, SLICE_MS));
  setImmediate(deliver);
}

function later(action) {
  if (queue.push({ dueMs: nowMs() + oneWayMs, action }) === 1) setImmediate(deliver);
}

function relay(from, to) {
  from.on("data", (chunk) => later(() => to.write(chunk)));
  from.on("close", () => later(() => to.destroySoon()));
  // "close" follows, and passes the failure on.
  from.on("error", () => {});
}

export async function forward({ port, targetPort }) {
  const server = createServer({ noDelay: true }, (client) => {
    const target = connect({ host: "127.0.0.1", port: targetPort, noDelay: true });
    relay(client, target);
    relay(target, client);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
}

export function setRoundTripMs(roundTripMs) {
  oneWayMs = roundTripMs / 2;
}
