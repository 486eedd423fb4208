// No imports: this file runs in Node and in a browser page.

let runCount = 0;

/**
 * Runs a program on one LockManager for each client, then ends its callbacks one by one. Returns an entry
 * for each step: `{ step, events, state }`, as plain data that is equal for equal behaviour.
 *
 * - `settle()` is awaited after each step.
 * - `expected` is the model's log. Each step then waits, for `timeoutMs` at most, until it has as many
 *   events and `query()` shows the same state. The run stops at the first entry that differs.
 * - `snapshots` is "always", or "sparse" to query only where no event shows that a step is complete.
 *   Frequent queries could hide a fault.
 */
export async function runProgram(program, managers, options = {}) {
  const { settle, expected, snapshots = "always", timeoutMs = 10_000 } = options;
  const run = new Run(managers);
  await run.identifyClients();
  const log = [];
  try {
    for (const step of withEnding(program, run)) {
      const wanted = expected?.[log.length];
      const deadline = performance.now() + timeoutMs;
      run[step.action](step);
      if (wanted) await run.untilEventCount(wanted.events.length, timeoutMs);
      await settle?.();
      let state = null;
      if (snapshots === "always" || run.events.length === 0 || isAbort(step)) {
        do state = await run.snapshot(step.client ?? 0);
        while (wanted?.state && !same(state, wanted.state) && performance.now() < deadline);
      }
      // Clients have no common order of events. A grant's turn keeps the part of it that is promised.
      log.push({ step, events: run.events.splice(0).sort(), state });
      if (expected && !same(log.at(-1), wanted)) break;
    }
  } finally {
    run.abandon();
  }
  return log;
}

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

// An aborted request rejects before it has left the queue.
const isAbort = (step) => step.action === "abort" || step.options?.signal === "aborted-just-after";

function* withEnding(program, run) {
  yield* program;
  while (run.running.size > 0) yield { action: "finish", pick: 0, outcome: "resolves" };
  yield { action: "query", client: 0 };
}

class Run {
  events = [];
  /** By request number: how to end each callback that has started, and each signal not yet aborted. */
  running = new Map();
  controllers = new Map();
  exclusiveGrants = new Map();
  requestCount = 0;
  abandoned = false;
  // Runs that share managers stay out of each other's way.
  suffix = `@run-${runCount++}`;

  constructor(managers) {
    this.managers = managers;
  }

  async identifyClients() {
    const identify = (manager, client) =>
      manager.request(`client-${client}${this.suffix}-id`, async ({ name }) => {
        const { held } = await manager.query();
        return held.find((lock) => lock.name === name)?.clientId;
      });
    this.clientIds = await Promise.all(this.managers.map(identify));
  }

  request({ client, name, options: { signal, ...options }, callback }) {
    const id = this.requestCount++;
    const controller = new AbortController();
    if (signal) options.signal = controller.signal;
    if (signal === "live") this.controllers.set(id, controller);
    if (signal === "aborted-before") controller.abort(`reason ${id}`);
    let returned = false;
    const promise = this.managers[client].request(name + this.suffix, options, (lock) => {
      this.record(
        id,
        `${lock === null ? "gets null" : this.describeGrant(lock)}${returned ? "" : " too soon"}`,
      );
      if (callback === "throws") throw `error ${id}`;
      if (callback === "returns" || this.abandoned) return `value ${id}`;
      return new Promise((resolve, reject) => this.running.set(id, { resolve, reject }));
    });
    returned = true;
    promise.then(
      (value) => this.record(id, `resolves with ${value}`),
      (error) => this.record(id, `rejects with ${error?.name ?? error}`),
    );
    if (signal === "aborted-just-after") controller.abort(`reason ${id}`);
  }

  finish({ pick, outcome }) {
    const [id, callback] = take(this.running, pick);
    if (outcome === "resolves") callback?.resolve(`value ${id}`);
    else callback?.reject(`error ${id}`);
  }

  abort({ pick, withReason }) {
    const [id, controller] = take(this.controllers, pick);
    controller?.abort(withReason ? `reason ${id}` : undefined);
  }

  /** The snapshot that follows the step is all that it does. */
  query() {}

  describeGrant({ name, mode }) {
    const turn = this.exclusiveGrants.get(name) ?? 0;
    if (mode === "exclusive") this.exclusiveGrants.set(name, turn + 1);
    return `gets ${mode} ${name.replace(this.suffix, "")} in turn ${turn}`;
  }

  record(id, what) {
    this.events.push(`request ${id} ${what}`);
    this.onEvent?.();
  }

  untilEventCount(count, timeoutMs) {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, timeoutMs);
      this.onEvent = () => {
        if (this.events.length < count) return;
        clearTimeout(timer);
        resolve();
      };
      this.onEvent();
    });
  }

  /** The standard orders only the requests that wait for one name. */
  async snapshot(client) {
    const { held, pending } = await this.managers[client].query();
    const describe = (locks) =>
      locks
        .filter(({ name }) => name.endsWith(this.suffix))
        .sort((a, b) => a.name.localeCompare(b.name))
        .map(({ name, mode, clientId }) => {
          return `${mode} ${name.replace(this.suffix, "")} for client ${this.clientIds.indexOf(clientId)}`;
        });
    return { held: describe(held).sort(), pending: describe(pending) };
  }

  /** Leaves nothing held after a run that stopped early. */
  abandon() {
    this.abandoned = true;
    for (const { resolve } of this.running.values()) resolve();
  }
}

/** Removes and returns one entry, chosen by its place among the keys and not by the order of arrival. */
function take(map, pick) {
  const id = [...map.keys()].sort((a, b) => a - b)[pick % map.size];
  const value = map.get(id);
  map.delete(id);
  return [id, value];
}
