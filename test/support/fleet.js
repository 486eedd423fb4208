import { join } from "node:path";
import { startProxy } from "./proxy.js";
import { Replica } from "./replica.js";

// Processes start two at a time: a burst of them would starve the leases of those that already run.
const lastStarts = [Promise.resolve(), Promise.resolve()];

/** The processes of one cluster. `options` are those of `connect`, with a `stateDir`. */
export class Fleet {
  /** The process that serves each voter. */
  hosts = [];
  proxies = [];
  #replicas = new Set();
  #own;
  #disks = 0;
  #isClosed = false;

  /** With `embedded`, each voter lives in a replica that can also take locks. */
  constructor(options, { embedded = false } = {}) {
    this.options = options;
    this.embedded = embedded;
    this.#own = options.voters.map((self) => ({ self }));
  }

  /** Moves the voters to `addresses`, and puts a proxy at each listed one. */
  async addProxies(addresses) {
    for (const [index, listen] of addresses.entries()) {
      this.#own[index].listen = listen;
      this.proxies.push(await startProxy(this.options.voters[index], listen));
    }
  }

  /** A process that has not connected yet. `launch` is for the constructor of Replica. */
  spawn(launch) {
    const starting = lastStarts.shift().then(async () => {
      if (this.#isClosed) throw new Error("The fleet is closed.");
      const replica = new Replica(launch);
      this.#replicas.add(replica);
      replica.exited.then(() => this.#replicas.delete(replica));
      await replica.said("started");
      return replica;
    });
    lastStarts.push(starting.catch(() => {}));
    return starting;
  }

  /** A process whose `app.locks` is ready. */
  async client(more = {}, launch = {}) {
    const replica = await this.spawn(launch);
    await replica.run(connectLocks, { ...this.options, ...more });
    await replica.run(({ locks }) => locks.ready());
    return replica;
  }

  clients(count, more) {
    return Promise.all(Array.from({ length: count }, () => this.client(more)));
  }

  /** Starts every voter. `launchOf(index)` may give one a launch of its own. */
  async start(launchOf = () => ({})) {
    const replicas = await Promise.all(this.#own.map((_, index) => this.spawn(launchOf(index))));
    await Promise.all(replicas.map((replica, index) => this.host(index, replica)));
    await this.voting();
  }

  /** Makes `replica` serve a voter, without waiting for its recovery. */
  host(index, replica, embedded = this.embedded) {
    this.hosts[index] = replica;
    return replica.run(embedded ? connectLocks : serveVotes, { ...this.options, ...this.#own[index] });
  }

  /** Resolves when these voters vote. */
  voting(indexes = [...this.hosts.keys()]) {
    return Promise.all(indexes.map((index) => this.hosts[index].run(untilVoting)));
  }

  /** The number of the voter with the most grants, which is surely in somebody's quorum. */
  async busiestVoter() {
    const grantsOf = ({ voter, locks }) => (voter?.stats() ?? locks.stats().voter).grants;
    const grants = await Promise.all(this.hosts.map((host) => host.run(grantsOf)));
    return grants.indexOf(Math.max(...grants));
  }

  /** The voter's next start finds no state file. */
  wipe(index) {
    this.#own[index].stateDir = join(this.options.stateDir, `disk-${++this.#disks}`);
  }

  /** Restarts these voters together. Their successors are loaded first, so it is quick on a busy machine too. */
  async restart(indexes, { clean = false, keepState = true } = {}) {
    const successors = await Promise.all(indexes.map(() => this.spawn()));
    await Promise.all(indexes.map((index) => (clean ? this.hosts[index].stop() : this.hosts[index].kill())));
    if (!keepState) for (const index of indexes) this.wipe(index);
    await Promise.all(indexes.map((index, position) => this.host(index, successors[position])));
  }

  async close() {
    this.#isClosed = true;
    for (const proxy of this.proxies) proxy.close();
    await Promise.all([...this.#replicas].map((replica) => replica.kill()));
  }
}

export function connectLocks(app, options) {
  app.locks = app.quorlock.connect(options);
}

function serveVotes(app, options) {
  app.voter = app.quorlock.serve(options);
}

async function untilVoting({ voter, locks, sleep }) {
  await (voter ?? locks).ready();
  while (locks && locks.stats().voter?.state !== "voting") await sleep(20);
}

/** Resolves when `count` callers wait for `name`, as `replica` sees the cluster. */
export function untilWaiting(replica, name, count) {
  return replica.run(
    async ({ locks, sleep }, name, count) => {
      for (let tries = 0; tries < 1000; tries++) {
        if ((await locks.inspect(name)).pending.length === count) return;
        await sleep(20);
      }
      throw new Error(`${name} never had ${count} waiters.`);
    },
    name,
    count,
  );
}
