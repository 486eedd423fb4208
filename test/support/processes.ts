import { freeAddresses, primeVoters, SECRET, temporaryFolder } from "./cluster.js";
import { Fleet } from "./fleet.js";

export { connectLocks, untilWaiting } from "./fleet.js";
export { now } from "./replica.js";

/** Short enough to wait out, and long enough not to lapse by accident on a busy machine. */
export const LEASE_MS = 2000;
/** Longer than any test may run: whatever happens under it has not waited out a lease. */
export const ENDLESS_LEASE_MS = 600_000;

/** A cluster whose voters will vote as soon as they start. Its processes end with the test of `context`. */
export async function planFleet(context, { size = 3, embedded = false, proxied = false, ...more } = {}) {
  const options = {
    voters: await freeAddresses(size),
    stateDir: temporaryFolder(context.onTestFinished),
    secret: SECRET,
    leaseMs: LEASE_MS,
    ...more,
  };
  await primeVoters(options);
  const fleet = new Fleet(options, { embedded });
  context.onTestFinished(() => fleet.close());
  if (proxied) await fleet.addProxies(await freeAddresses(size));
  return fleet;
}

/** Voters in real processes, voting. They run the built package, so build first. */
export async function startFleet(context, settings = {}) {
  const fleet = await planFleet(context, settings);
  await fleet.start();
  return fleet;
}
