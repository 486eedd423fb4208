import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { connect, serve } from "../../src/index.js";
import { primeEach } from "./priming.js";

export const SECRET = "a secret for tests that is long enough";

// Below the ephemeral ports, so that no outgoing connection takes one while its voter restarts.
const PORTS_PER_WORKER = 1000;
const firstPort = 10_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 20) * PORTS_PER_WORKER;
let nextPort = Math.floor(Math.random() * PORTS_PER_WORKER);

/** Loopback addresses that nothing listens on, in the order that numbers them as voters. */
export async function freeAddresses(count) {
  const addresses = [];
  for (let tries = 0; addresses.length < count; tries++) {
    if (tries > PORTS_PER_WORKER) throw new Error("No free port");
    const port = firstPort + (nextPort++ % PORTS_PER_WORKER);
    const server = createServer().listen(port, "127.0.0.1");
    const isFree = await once(server, "listening").then(
      () => true,
      () => false,
    );
    if (!isFree) continue;
    await once(server.close(), "close");
    addresses.push(`127.0.0.1:${port}`);
  }
  return addresses.sort();
}

/** Moves the folder aside first: a voter that still runs could otherwise add a file while it is being emptied. */
export async function removeFolder(folder) {
  await rename(folder, `${folder}.gone`);
  await rm(`${folder}.gone`, { recursive: true, maxRetries: 5 });
}

/** A folder that is removed when the test ends. */
export function temporaryFolder(cleanUp = onTestFinished) {
  const folder = mkdtempSync(join(tmpdir(), "quorlock-test-"));
  cleanUp(() => removeFolder(folder));
  return folder;
}

/**
 * Voters in this process, on real sockets, that are voting when this resolves. `cleanUp` gets what must run
 * afterwards, last first. Their first run has a short lease and stops cleanly, so no test waits out a long one.
 */
export async function startCluster({ size = 3, cleanUp = onTestFinished, ...overrides } = {}) {
  const voters = await freeAddresses(size);
  const security = "tls" in overrides || "insecure" in overrides ? {} : { secret: SECRET };
  const options = { voters, stateDir: temporaryFolder(cleanUp), ...security, ...overrides };
  await primeVoters(options);
  const startVoter = (index, more = {}) => {
    const voter = serve({ ...options, self: voters[index], ...more });
    cleanUp(() => voter.close());
    return voter;
  };
  const client = (more = {}) => {
    const locks = connect({ ...options, maxStallMs: 0, ...more });
    // A test that fails while it holds a lock would keep `close` waiting.
    cleanUp(() => (locks.stats().held > 0 ? void locks.close() : locks.close()));
    return locks;
  };
  const servers = voters.map((_, index) => startVoter(index));
  await Promise.all(servers.map((voter) => voter.ready()));
  return { voters, options, servers, startVoter, client };
}

/** Leaves a clean stop's state file for every voter of `options`, so that their next start votes at once. */
export function primeVoters(options) {
  return primeEach(
    serve,
    options.voters.map((self) => ({ ...options, self })),
  );
}

/** A promise with its `resolve`, to hold a callback open until the test lets it go. */
export function gate() {
  let open = (_value?) => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

/** Resolves when a manager's status passes `test`. */
export function statusWhere(locks, test) {
  return new Promise((resolve) => {
    const review = () => {
      if (!test(locks.status())) return;
      stopListening();
      resolve(locks.status());
    };
    const stopListening = locks.on("status", review);
    review();
  });
}

export const allVoting = (locks) =>
  statusWhere(locks, ({ voters }) => voters.every(({ state }) => state === "voting"));

/** Resolves once the cluster shows this many waiters. */
export async function untilPending(locks, count) {
  for (let queries = 0; queries < 10_000; queries++)
    if ((await locks.query()).pending.length === count) return;
  throw new Error(`The cluster never had ${count} waiters`);
}
