import { setTimeout as sleep } from "node:timers/promises";
import { connectLocks } from "../test/support/fleet.js";
import { now } from "../test/support/replica.js";
import { LOCKS, workload } from "./workload.js";

/** One machine of a chaos run, through all of its processes. The first nodes are the voters. */
export class ChaosNode {
  replica;
  /** False while it is a standalone voter. */
  takesLocks = false;
  #isMeantToEnd = false;
  #noteExit;

  constructor(index, run) {
    this.index = index;
    this.run = run;
    this.isVoter = index < run.fleet.options.voters.length;
    this.name = `${this.isVoter ? "voter" : "client"} ${index}`;
  }

  async start({ seed, embedded, keepState = true }) {
    const { fleet, network, history, databaseUrl } = this.run;
    const replica = await fleet.spawn(network.launchOf(this.index));
    this.replica = replica;
    this.takesLocks = embedded || !this.isVoter;
    this.#isMeantToEnd = false;
    this.#noteExit = history.follow(replica, this.name);
    const complain = (text) => history.complaints.push(`${this.name}: ${text}`);
    replica.exited.then(({ code, signal }) => {
      if (!this.#isMeantToEnd) complain(`ended by itself (${signal ?? code})`);
    });
    if (!keepState && this.isVoter) fleet.wipe(this.index);
    if (this.isVoter) await fleet.host(this.index, replica, embedded);
    else await replica.run(connectLocks, fleet.options);
    const { leaseMs } = fleet.options;
    const running = this.takesLocks
      ? replica.run(workload, { locks: LOCKS, seed, leaseMs, databaseUrl })
      : replica.run(({ voter }) => voter.stopped);
    running.catch((error) => replica.isAlive && complain(error.message));
  }

  /** Makes its next hold of `name` last `ms`, and resolves when that begins, or after `patienceMs`. */
  async beginLongHold(name, ms, patienceMs) {
    if (!this.takesLocks) return;
    const { replica } = this;
    const begun = replica
      .run(({ longHolds }, name, ms) => void longHolds.set(name, ms), name, ms)
      .then(() => replica.said("enter", (hold) => hold.name === name));
    await Promise.race([begun, sleep(patienceMs)]);
  }

  kill() {
    this.#isMeantToEnd = true;
    return this.replica.kill();
  }

  close() {
    this.#isMeantToEnd = true;
    return this.replica.stop();
  }

  exit() {
    this.#isMeantToEnd = true;
    this.#noteExit(now());
    this.replica.run(() => process.exit());
    return this.replica.exited;
  }
}
