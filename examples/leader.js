// One replica leads at a time, and every replica knows which.
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "quorlock";
import { clusterOptions } from "./cluster-options.js";

const me = `${hostname()}:${process.pid}`;
const locks = connect(clusterOptions);

// Closing ends the campaign and the observation, and a successor takes over without waiting out a lease.
for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => void locks.close());

async function lead(lock) {
  console.log(`leading with token ${lock.token}`);
  try {
    while (lock.held) {
      // One round of the leader's work goes here.
      await sleep(1000, undefined, { signal: lock.signal });
    }
  } finally {
    console.log("stepped down");
  }
}

async function followLeader() {
  for await (const leader of locks.observe("scheduler")) console.log(`leader: ${leader?.value ?? "none"}`);
}

await Promise.all([locks.elect("scheduler", { value: me }, lead), followLeader()]);
