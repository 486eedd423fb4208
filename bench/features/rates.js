// The features that are timed as loops, in the same way as the main workloads.
import { duration, spread, whole } from "../harness/format.js";
import { measureRounds } from "../harness/measure.js";
import { measureInTurns } from "../harness/turns.js";
import { WORKLOADS } from "../harness/workloads.js";

const { fresh, wide, hot, "hot-many": hotMany } = WORKLOADS;
const OURS = ["ours-inside", "ours-separate"];
const REDIS = "redis-semaphore-1";

const feature = (id, title, workload, peers) => ({ ...workload, id, title, contenders: [...OURS, ...peers] });

const RATES = [
  feature("request", "request, new names", fresh, [REDIS]),
  feature("acquire", "acquire, new names", { ...fresh, operation: "acquire" }, [REDIS]),
  feature("try", "try, new names", { ...fresh, operation: "try" }, [REDIS, "postgres"]),
  feature("all", "requestAll, 3 new names", { ...fresh, operation: "all" }, ["redlock-1"]),
  feature("shared", "shared, 4 × 16 on one name", { ...hotMany, operation: "shared", limit: 64 }, [
    "postgres",
  ]),
  feature(
    "semaphore",
    "4 permits, 4 × 4 on one name",
    { ...hotMany, tasks: 4, operation: "semaphore", limit: 4 },
    [REDIS, `${REDIS}-tuned`],
  ),
  feature("long-names", "new names of 4,000 characters", { ...fresh, namePrefix: "n".repeat(4000) }, [REDIS]),
  feature(
    "non-ascii",
    "new names of 50 non-ASCII code units",
    { ...fresh, namePrefix: "счёт:請求🔒:".repeat(5) },
    [REDIS],
  ),
  feature("wide", "wide, 2 × 64 on 100,000 names", wide, [REDIS]),
  feature("wide-tasks", "wide, 2 × 640", { ...wide, tasks: 640 }, [REDIS]),
  feature("wide-names", "wide, 1,000,000 names", { ...wide, names: 1_000_000 }, [REDIS]),
  feature("hot-tasks", "hot-many, 4 × 160", { ...hotMany, tasks: 160 }, ["postgres"]),
];

const CROWDS = [
  {
    ...wide,
    id: "wide-clients",
    title: "wide, 20 × 64",
    processes: 20,
    contenders: ["ours-separate", REDIS],
  },
  {
    ...hot,
    id: "hot-clients",
    title: "hot, 40 × 1 (hand-offs)",
    processes: 40,
    contenders: ["ours-separate", "postgres"],
  },
];

// The leader stays long enough for the other candidate to be waiting when it resigns.
const ELECTION = feature("election", "", { processes: 2, tasks: 1, names: 1, hold: 30, operation: "elect" }, [
  "etcd3",
]);

const pairsOf = (workloads, teams) =>
  workloads.flatMap((workload) =>
    teams.filter(({ id }) => workload.contenders.includes(id)).map((team) => ({ team, workload })),
  );

function printRates(title, workloads, results, report) {
  report.table(
    title,
    ["Feature", "Lock", "Per second", "Spread", "Wait p50", "p99"],
    results.map((result) => [
      workloads.find(({ id }) => id === result.workload).title,
      result.contender,
      whole(result.rate),
      spread(result),
      duration(result.p50Ms),
      duration(result.p99Ms),
    ]),
    { textColumns: 2 },
  );
}

export const RATE_IDS = RATES.map(({ id }) => id);

export async function rates(options, report) {
  const workloads = RATES.filter(({ id }) => options.workloads.includes(id));
  const { results } = await measureInTurns(pairsOf(workloads, options.contenders), options, report);
  printRates("Rates", workloads, results, report);
  return results;
}

/** Ten times the processes share the same cores, so the runs are ten times as long. */
export async function manyClients(options, report) {
  const longer = { ...options, seconds: 10 * options.seconds };
  const results = [];
  for (const crowd of CROWDS) {
    results.push(...(await measureInTurns(pairsOf([crowd], options.contenders), longer, report)).results);
  }
  printRates("Ten times the client processes", CROWDS, results, report);
  return results;
}

export async function election(teams, options, report) {
  const results = await measureRounds(pairsOf([ELECTION], teams), options, report);
  report.table(
    "Election hand-over",
    ["Lock", "From one leader's end to the next one's start, p50"],
    results.map(({ contender, handOffGapMs }) => [contender, duration(handOffGapMs)]),
  );
  return results;
}
