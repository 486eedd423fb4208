// Who takes part. `deploy` starts a contender's servers and says how each client process reaches them.
import { randomBytes } from "node:crypto";
import { serve } from "../../dist/index.js";
import { primeEach } from "../../test/support/priming.js";
import { freePorts, loopback, temporaryFolder } from "./processes.js";

async function deployVoters({ servers, spawn }, { inside, tls }) {
  const ports = await freePorts(3);
  const voters = (await Promise.all(ports.map(servers.route))).map(loopback);
  const cluster = { voters, ...(tls ? { secret: randomBytes(32).toString("hex") } : { insecure: true }) };
  const voting = ports.map((port, index) => ({
    ...cluster,
    self: voters[index],
    listen: loopback(port),
    stateDir: temporaryFolder(),
  }));
  await primeEach(serve, voting);
  if (inside) return { cluster, configOf: (index) => ({ connect: voting[index] ?? cluster }) };
  const workers = voting.map((_, index) => spawn("voter", `voter-${index}`));
  await Promise.all(workers.map((worker, index) => worker.call("open", voting[index])));
  return { cluster, workers, configOf: () => ({ connect: cluster }) };
}

const ours = (id, settings) => ({
  id,
  adapter: "quorlock",
  ours: true,
  ...settings,
  deploy: (context) => deployVoters(context, settings),
});

const peer = (id, adapter, { nodes, tuned = false }, startServers) => ({
  id: tuned ? `${id}-tuned` : id,
  adapter,
  nodes,
  tuned,
  async deploy({ servers }) {
    const { pids, ...config } = await startServers(servers);
    return { pids, configOf: () => ({ ...config, tuned }) };
  },
});

const bothTunings = (make) => [false, true].map(make);

export const CONTENDERS = [
  ours("ours-inside", { inside: true }),
  ours("ours-inside-tls", { inside: true, tls: true }),
  ours("ours-separate", {}),
  ours("ours-separate-tls", { tls: true }),
  {
    id: "ours-local",
    adapter: "quorlock",
    ours: true,
    // Whatever the first process to arrive does for the others, it is not the one that `fresh` times.
    lastOpensFirst: true,
    async deploy() {
      const namespace = `bench-${randomBytes(4).toString("hex")}`;
      return { configOf: () => ({ local: { namespace } }) };
    },
  },
  ...["redis-semaphore", "redlock"].flatMap((library) =>
    [1, 3].flatMap((nodes) =>
      bothTunings((tuned) =>
        peer(`${library}-${nodes}`, library, { nodes, tuned }, (servers) => servers.redis(nodes)),
      ),
    ),
  ),
  ...bothTunings((tuned) =>
    peer("postgres", "postgres", { nodes: 1, tuned }, (servers) => servers.postgres()),
  ),
  peer("etcd3", "etcd3", { nodes: 3 }, (servers) => servers.etcd()),
  ...bothTunings((tuned) =>
    peer("proper-lockfile", "proper-lockfile", { nodes: 0, tuned }, () => ({ folder: temporaryFolder() })),
  ),
];

/** Lets everybody in: the exclusion check must catch it, and its rate is the harness's ceiling. */
export const NO_LOCK = peer("no-lock", "no-lock", { nodes: 0 }, () => ({}));

export const contendersNamed = (ids) => CONTENDERS.filter((contender) => ids.includes(contender.id));

/** A word picks the contender with that id; failing that, those whose id starts with it, or the peers. */
export function chooseContenders(words, offered) {
  if (!words) return offered;
  const chosen = words.split(",").flatMap((word) => {
    const exact = offered.filter(({ id }) => id === word);
    if (exact.length > 0) return exact;
    const group = offered.filter(({ id, ours }) => (word === "peers" ? !ours : id.startsWith(word)));
    if (group.length > 0) return group;
    throw new Error(
      `--only: no contender matches "${word}"; there are ${offered.map(({ id }) => id).join(", ")}`,
    );
  });
  return offered.filter((contender) => chosen.includes(contender));
}
