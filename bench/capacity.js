// How memory and the cost of an operation grow with locks, waiters, clients and names. Times are CPU time.
import {
  connectUpTo,
  cpuUs,
  holdUpTo,
  liveBytes,
  serveLocalCallers,
  useFreshNames,
} from "./capacity/probes.js";
import { handOffUs } from "./capacity/tickets.js";
import { printRow, runCommand, withFleet } from "./harness/fleet.js";
import { figure, times, whole } from "./harness/format.js";

const OPERATIONS = 200_000;
const MAX_BYTES_PER_LOCK = 400;
/**
 * Over the last tenfold step of a series, where a linear cost would grow tenfold and a square root 3.2-fold. The first
 * step says little: there the data outgrows the CPU's caches and V8's young generation, once.
 */
const MAX_COST_GROWTH = 3;
const MAX_MEMORY_GROWTH_BYTES = 2e6;

// One voter gets every request, so it bears the most that any voter of a larger cluster can.
const launch = { nodeArgs: ["--expose-gc", "--max-old-space-size=4096"] };
const withVoter = (measure) =>
  withFleet({ size: 1, launch }, async (fleet) =>
    measure(fleet.hosts[0], await fleet.client({}, launch), fleet),
  );

async function cpuUsDuring(replica, action) {
  const startUs = await replica.run(cpuUs);
  await action();
  return (await replica.run(cpuUs)) - startUs;
}

async function cycleUs(voter, client) {
  return (await cpuUsDuring(voter, () => client.run(useFreshNames, OPERATIONS))) / OPERATIONS;
}

async function series(what, sizes, costUsAt) {
  const costs = [];
  for (const size of sizes) {
    costs.push(await costUsAt(size));
    printRow(what.replace("#", whole(size)), `${figure(costs.at(-1))} µs`);
  }
  const growth = costs.at(-1) / costs.at(-2);
  printRow("  growth over the last step", times(growth), `< ${MAX_COST_GROWTH}×`, growth < MAX_COST_GROWTH);
}

async function expectAtVoter(voter, what, least) {
  const stats = await voter.run((app) => app.voter.stats());
  if (stats[what] < least || stats.expiries > 0)
    throw new Error(`The voter lost ${what}: ${JSON.stringify(stats)}`);
}

async function locks(voter, client, fleet) {
  const holder = await fleet.client({}, launch);
  await cycleUs(voter, client);
  const before = await Promise.all([voter.run(liveBytes), holder.run(liveBytes)]);
  await series("Voter, a lock cycle beside # held locks", [1000, 100_000, 1e6], async (count) => {
    await holder.run(holdUpTo, count);
    return cycleUs(voter, client);
  });
  await expectAtVoter(voter, "names", 1e6);
  const atVoter = ((await voter.run(liveBytes)) - before[0]) / 1e6;
  printRow(
    "Voter, each of 1,000,000 locks",
    `${whole(atVoter)} bytes`,
    `< ${MAX_BYTES_PER_LOCK} bytes`,
    atVoter < MAX_BYTES_PER_LOCK,
  );
  printRow(
    "Holder, each of 1,000,000 locks",
    `${whole(((await holder.run(liveBytes)) - before[1]) / 1e6)} bytes`,
  );
}

async function localWaiters(_voter, client) {
  await client.run(serveLocalCallers, 1000, 50);
  await series("Client, a caller among # on one name", [1000, 10_000, 100_000], async (count) => {
    const serve = () => client.run(serveLocalCallers, count, OPERATIONS / count);
    return (await cpuUsDuring(client, serve)) / OPERATIONS;
  });
}

async function clients(voter, client, fleet) {
  const crowd = await fleet.spawn(launch);
  await cycleUs(voter, client);
  await series("Voter, a lock cycle and the pings of # clients", [20, 200, 2000], async (count) => {
    await crowd.run(connectUpTo, fleet.options, count);
    return cycleUs(voter, client);
  });
  await expectAtVoter(voter, "clients", 2000);
}

async function names(voter, client) {
  const measureAfter = async (count) => {
    await client.run(useFreshNames, count);
    return Promise.all([voter.run(liveBytes), client.run(liveBytes)]);
  };
  const [early, late] = [await measureAfter(1e6), await measureAfter(9e6)];
  for (const [index, who] of ["Voter", "Client"].entries()) {
    printRow(
      `${who}, after 1 and 10 million names used once`,
      `${figure(early[index] / 1e6)} and ${figure(late[index] / 1e6)} MB`,
      `within ${MAX_MEMORY_GROWTH_BYTES / 1e6} MB`,
      late[index] - early[index] < MAX_MEMORY_GROWTH_BYTES,
    );
  }
}

await runCommand(async () => {
  console.log(
    "One voter on loopback, default settings. CPU time for each operation; live bytes after a collection.\n",
  );
  printRow("What", "Measured", "Target");
  await withVoter(locks);
  handOffUs(1000, OPERATIONS);
  await series("Voter without sockets, a hand-off among # tickets", [1000, 10_000, 100_000], (count) =>
    handOffUs(count, OPERATIONS),
  );
  await withVoter(localWaiters);
  await withVoter(clients);
  await withVoter(names);
});
