import { setTimeout as sleep } from "node:timers/promises";
import { Random } from "quorlock/lab";
import { now } from "../test/support/replica.js";
import { History } from "./history.js";
import { checkLedger, createLedger } from "./ledger.js";
import { ChaosNode } from "./node.js";
import { LOCKS } from "./workload.js";

export const CLIENTS = 3;
/** How long a healed cluster may take to serve everybody, and a round of faults to end. */
const PATIENCE_LEASES = 20;

const restartAfter = (end) => async (node, random, downMs) => {
  await node[end]();
  await sleep(random.chance(0.5) ? 0 : downMs);
  await node.start({
    seed: random.below(2 ** 32),
    embedded: random.chance(0.6),
    keepState: random.chance(0.5),
  });
};

const PROCESS_FAULTS = {
  SIGKILL: restartAfter("kill"),
  "clean stop": restartAfter("close"),
  "process.exit()": restartAfter("exit"),
  async SIGSTOP({ replica }, _random, ms) {
    replica.freeze();
    await sleep(ms);
    replica.thaw();
  },
  "blocked event loop": ({ replica }, _random, ms) => replica.run(({ block }, ms) => block(ms), ms),
};

/**
 * Runs rounds of overlapping faults for `durationMs` or `rounds`, and stops early at a violation. The seed
 * fixes the faults and their times; how the processes interleave is up to the machine.
 */
export async function runChaos(settings) {
  const { fleet, network, databaseUrl, seed, durationMs = Infinity, rounds = Infinity } = settings;
  const random = new Random(seed);
  const run = { fleet, network, databaseUrl, history: new History(), faults: [] };
  const { history } = run;
  const patienceMs = PATIENCE_LEASES * fleet.options.leaseMs;
  const nodes = Array.from(
    { length: fleet.options.voters.length + CLIENTS },
    (_, at) => new ChaosNode(at, run),
  );
  const endAt = now() + durationMs;
  if (databaseUrl) await createLedger(databaseUrl);
  try {
    for (const node of nodes) await node.start({ seed: random.below(2 ** 32), embedded: node.index > 0 });
    await untilAllServed(nodes, history, patienceMs);
    for (let round = 0; round < rounds && now() < endAt; round++) {
      await inflictRound(run, nodes, random, patienceMs);
      // Otherwise the next faults meet voters that are still recovering.
      if (random.chance(0.5)) await untilAllServed(nodes, history, patienceMs);
      if (history.complaints.length > 0) break;
      settings.onRound?.(run);
    }
    await untilAllServed(nodes, history, patienceMs);
  } catch (error) {
    history.complaints.push(error.message);
  }
  await Promise.all(nodes.filter(({ replica }) => replica).map((node) => node.kill()));
  const violations = [...history.violations(), ...(databaseUrl ? await checkLedger(databaseUrl) : [])];
  return { violations, faults: run.faults, holds: history.holds, counts: history.counts };
}

async function inflictRound({ fleet, network, faults }, nodes, random, patienceMs) {
  const { leaseMs } = fleet.options;
  const schedule = async (kind, target, startMs, inflict) => {
    const own = random.fork();
    await sleep(startMs);
    const fault = { kind, target, from: now() };
    faults.push(fault);
    await inflict(own, own.between(0.05, 2) * leaseMs);
    fault.to = now();
  };
  const inflictOn = (node, kind, startMs) =>
    schedule(kind, node.name, startMs, (own, ms) => PROCESS_FAULTS[kind](node, own, ms));
  const anyKind = () => random.pick(["SIGKILL", "SIGSTOP", ...Object.keys(PROCESS_FAULTS)]);
  const anyStart = () => random.between(0, leaseMs / 2);
  // Left to chance, a fault would seldom find a holder in the middle of its work.
  const holders = LOCKS.map(({ name }) => ({
    name,
    node: random.pick(nodes),
    ms: random.between(0, 2 * leaseMs),
  }));
  const aimedAt = holders.filter(() => random.chance(0.7));
  await Promise.all(aimedAt.map(({ name, node, ms }) => node.beginLongHold(name, ms, leaseMs / 2)));
  const anyVictim = () => (random.chance(0.5) ? random.pick(holders).node : random.pick(nodes));
  const running = [];
  if (random.chance(0.15)) {
    const kind = anyKind();
    running.push(...nodes.filter(({ isVoter }) => isVoter).map((node) => inflictOn(node, kind, 0)));
  } else {
    const victims = new Set(Array.from({ length: 1 + random.below(3) }, anyVictim));
    running.push(...[...victims].map((node) => inflictOn(node, anyKind(), anyStart())));
  }
  if (random.chance(0.6)) {
    const kind = random.pick(Object.keys(network.faults));
    const disturb = async (own, ms) => {
      network.faults[kind](own);
      await sleep(ms);
      network.heal();
    };
    running.push(schedule(kind, "network", anyStart(), disturb));
  }
  const overdue = sleep(patienceMs, "overdue", { ref: false });
  if ((await Promise.race([Promise.all(running), overdue])) !== "overdue") return;
  const stuck = faults.filter(({ to }) => !to).map(({ kind, target }) => `${kind} of ${target}`);
  throw new Error(`Never ended: ${stuck.join(", ")}`);
}

/** With no fault in force, every node must get every lock. */
async function untilAllServed(nodes, history, patienceMs) {
  const since = now();
  const takers = nodes.filter(({ takesLocks }) => takesLocks);
  const unserved = new Set(takers.flatMap((node) => LOCKS.map(({ name }) => `${name} at ${node.name}`)));
  let seen = history.holds.length;
  while (unserved.size > 0) {
    if (now() - since > patienceMs) throw new Error(`No progress after healing: ${[...unserved].join(", ")}`);
    await sleep(50);
    for (const { name, node } of history.holds.slice(seen)) unserved.delete(`${name} at ${node}`);
    seen = history.holds.length;
  }
}
