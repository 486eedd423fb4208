// These run inside a replica: see `Replica.run`.

/** Live bytes, which needs `--expose-gc`. */
export function liveBytes() {
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

export function cpuUs() {
  const { user, system } = process.cpuUsage();
  return user + system;
}

/** Takes and releases `count` names that were never used, 256 at a time. */
export async function useFreshNames(app, count) {
  app.used ??= 0;
  const end = app.used + count;
  const loop = async () => {
    while (app.used < end) await app.locks.request(`order:${app.used++}`, () => {});
  };
  await Promise.all(Array.from({ length: 256 }, loop));
}

/** Holds more locks, until there are `count`. */
export async function holdUpTo(app, count) {
  app.held ??= 0;
  const loop = async () => {
    while (app.held < count) await app.locks.acquire(`invoice:${app.held++}`);
  };
  await Promise.all(Array.from({ length: 256 }, loop));
}

/** Opens more managers, each a client with a connection and a lease of its own, until there are `count`. */
export async function connectUpTo(app, options, count) {
  app.managers ??= [];
  const loop = async () => {
    while (app.managers.length < count) {
      app.managers.push(app.quorlock.connect({ ...options, maxStallMs: 0 }));
      await app.managers.at(-1).ready();
    }
  };
  await Promise.all(Array.from({ length: 16 }, loop));
}

/** Queues `count` callers behind a holder, then serves them all, `rounds` times. */
export async function serveLocalCallers({ locks }, count, rounds) {
  for (let round = 0; round < rounds; round++) {
    const holder = await locks.acquire("queue");
    const callers = Array.from({ length: count }, () => locks.request("queue", () => {}));
    await holder.release();
    await Promise.all(callers);
  }
}
