// `npm run bench`: five workloads, quorlock beside the locks that a Node engineer could pick instead.
import { writeFileSync } from "node:fs";
import { runCommand } from "./harness/command.js";
import { CONTENDERS, NO_LOCK } from "./harness/contenders.js";
import { duration, figure, percent, spread, whole } from "./harness/format.js";
import { measure } from "./harness/measure.js";
import { plot } from "./harness/plot.js";
import { sum } from "./harness/statistics.js";
import { judge } from "./harness/targets.js";
import { startTeam } from "./harness/teams.js";
import { CHECK_SECONDS, measureInTurns } from "./harness/turns.js";
import { CROWDED, isSolo, WORKLOADS } from "./harness/workloads.js";

/** A request to another process and its grant. */
const MIN_MESSAGES_PER_CYCLE = 2;
const NETWORKED = /^ours-(inside|separate)/;

async function testTheCheck(report) {
  const team = await startTeam(NO_LOCK, {});
  const caught = [];
  // On `hot` each process has one task, so an overlap there is one between processes.
  for (const workload of [WORKLOADS.hot, CROWDED]) {
    const { overlaps, holds } = await measure(team, workload, CHECK_SECONDS);
    if (overlaps === 0)
      throw new Error(`the exclusion check missed a lock that does nothing, on ${workload.id}`);
    caught.push(`${percent(overlaps / holds)} of holds on ${workload.id}`);
  }
  const { rate } = await measure(team, WORKLOADS.repeat, CHECK_SECONDS);
  await Promise.all(team.clients.map((client) => client.stop()));
  report.paragraph(
    `Self-test: with a lock that does nothing, the exclusion check flags ${caught.join(" and ")}, ` +
      `and the harness alone takes ${duration(1000 / rate)} a cycle.`,
  );
}

function checkSockets(results, report) {
  for (const { contender, workload, runs } of results) {
    if (!WORKLOADS[workload].crossesSocket || !NETWORKED.test(contender)) continue;
    const fewest = Math.min(...runs.map(({ messages }) => messages));
    // Two tasks of one process that draw the same name at once share a ticket: one cycle in 1,600 on `wide`.
    const { tasks, names = Number.POSITIVE_INFINITY } = WORKLOADS[workload];
    if (fewest >= MIN_MESSAGES_PER_CYCLE * (1 - (2 * (tasks - 1)) / names)) continue;
    const cause = `${figure(fewest)} messages a cycle, so some cycles crossed no socket`;
    report.problem(`${contender} on ${workload}`, new Error(cause));
  }
}

function printWorkload({ id, processes, tasks, countHandOffs }, results, report) {
  const columns = [
    ["Lock", (result) => result.contender],
    ...(countHandOffs ? [["Hand-offs/s", (result) => whole(result.rate)]] : []),
    ...(countHandOffs ? [["Spread", spread]] : []),
    ["Cycles/s", (result) => whole(result.cyclesPerSecond)],
    ...(countHandOffs ? [] : [["Spread", spread]]),
    ["Wait p50", (result) => duration(result.p50Ms)],
    ["p99", (result) => duration(result.p99Ms)],
    ["Longest", (result) => duration(result.longestMs)],
    ...(processes > 1 ? [["Shares", (result) => result.shares.map(percent).join(" ")]] : []),
    ["Client CPU µs", (result) => figure(result.clientCpuUs)],
    ["Server CPU µs", (result) => figure(result.serverCpuUs)],
    ["Messages", (result) => (Number.isNaN(result.messages) ? "–" : result.messages.toFixed(2))],
  ];
  report.table(
    `${id} (processes × tasks: ${processes} × ${tasks})`,
    columns.map(([heading]) => heading),
    results
      .filter(({ workload }) => workload === id)
      .map((result) => columns.map(([, cell]) => cell(result))),
  );
}

function printSummary(teams, workloads, results, targets, report) {
  const rateOf = (team, { id }) =>
    results.find(({ contender, workload }) => contender === team.id && workload === id)?.rate;
  report.table(
    "Medians",
    ["Lock", ...workloads.map(({ id }) => id)],
    teams.map((team) => [team.id, ...workloads.map((workload) => whole(rateOf(team, workload)))]),
    { note: "Cycles a second; on hot, hand-offs between processes a second." },
  );
  const everyPeerRan = CONTENDERS.every(({ id, ours }) => ours || teams.some((team) => team.id === id));
  report.table(
    "Targets",
    ["Lock", "Workload", "Against", "Measured", "Target", "Met"],
    targets.map((row) => [row.contender, row.workload, row.against, ...row.shown, row.met ? "yes" : "NO"]),
    {
      textColumns: 3,
      note: everyPeerRan ? undefined : "Some peers did not run, and one of them may be the best.",
    },
  );
}

async function run(options, report) {
  await testTheCheck(report);
  const workloads = options.workloads.map((id) => WORKLOADS[id]);
  const { contenders } = options;
  // Tuning changes nothing for a lone task, so there the default settings stand for both.
  const standsIn = (team) => contenders.some(({ id }) => `${id}-tuned` === team.id);
  const pairs = workloads.flatMap((workload) =>
    contenders.filter((team) => !(isSolo(workload) && standsIn(team))).map((team) => ({ team, workload })),
  );
  const { results, crowded } = await measureInTurns(pairs, options, report);
  const checked = [...results, ...crowded];
  const teams = contenders.filter(({ id }) => results.some(({ contender }) => contender === id));
  checkSockets(results, report);

  for (const workload of workloads) printWorkload(workload, results, report);
  const [holds, overlaps] = ["holds", "overlaps"].map((key) => sum(checked.map((result) => result[key])));
  report.paragraph(
    `CPU and messages are for one cycle. Exclusion: ${whole(overlaps)} overlaps in ${whole(holds)} holds.`,
  );
  const targets = judge(results);
  printSummary(teams, workloads, results, targets, report);
  if (options.svg && !report.stopping) writeFileSync(options.svg, plot(teams, workloads, results));
  return { results, targets };
}

await runCommand({
  name: "bench",
  contenders: CONTENDERS,
  workloads: Object.keys(WORKLOADS),
  defaults: { rounds: 3, seconds: 0.5 },
  moreOptions: { svg: ["FILE", "write a plot of the medians"] },
  run,
});
