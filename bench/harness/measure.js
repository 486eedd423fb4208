// One timed run, and interleaved rounds of them.
import { nowMs } from "./clock.js";
import { auditHolds } from "./holds.js";
import { median, percentileMs, sum } from "./statistics.js";
import { callAll } from "./teams.js";

/** Each run starts with untimed work: V8 drops some of Node's compiled socket code while a process is idle. */
const LEAD_IN_MS = 400;
export const WARM_UP_SECONDS = 0.15;
let runsStarted = 0;

export function nextWindow(seconds) {
  const fromMs = nowMs() + LEAD_IN_MS;
  return { runId: runsStarted++, fromMs, untilMs: fromMs + seconds * 1000 };
}

export async function measure(team, workload, seconds) {
  const clients = team.clients.slice(0, workload.processes);
  const before = await team.usage(clients.length);
  const window = nextWindow(seconds);
  await callAll(clients, "run", { ...workload, ...window });
  const after = await team.usage(clients.length);
  const records = await callAll(clients, "takeRecord");

  const column = (key) => records.map((record) => record[key]);
  const { holds, overlaps, handOffs, gaps } = auditHolds(column("holds"), { ...workload, ...window });
  const cycles = sum(column("timedCycles"));
  // The counters are read outside the run, so they cover its lead-in and its end too.
  const perCycle = (counter) => (after[counter] - before[counter]) / sum(column("allCycles"));
  return {
    rate: (workload.countHandOffs ? handOffs : cycles) / seconds,
    cyclesPerSecond: cycles / seconds,
    p50Ms: percentileMs(column("waits"), 0.5),
    p99Ms: percentileMs(column("waits"), 0.99),
    longestMs: Math.max(...column("longestMs")),
    handOffGapMs: percentileMs([gaps], 0.5),
    clientCpuUs: perCycle("clientCpuUs"),
    serverCpuUs: perCycle("serverCpuUs"),
    messages: perCycle("messages"),
    shares: column("timedCycles").map((count) => count / cycles),
    holds,
    overlaps,
  };
}

/** How far the process furthest from an even share is from it, as a fraction of that share. */
export const unevenness = (shares) => Math.max(...shares.map((share) => Math.abs(share * shares.length - 1)));

export function summarise({ team, workload, runs }) {
  const column = (key) => runs.map((run) => run[key]);
  const medians = Object.keys(runs[0])
    .filter((key) => typeof runs[0][key] === "number")
    .map((key) => [key, median(column(key))]);
  return {
    contender: team.id,
    workload: workload.id,
    ...Object.fromEntries(medians),
    lowestRate: Math.min(...column("rate")),
    highestRate: Math.max(...column("rate")),
    longestMs: Math.max(...column("longestMs")),
    shares: column("shares").sort((a, b) => unevenness(b) - unevenness(a))[0],
    holds: sum(column("holds")),
    overlaps: sum(column("overlaps")),
    runs,
  };
}

/** Like `measure`, but a failure or an overlap is reported as a problem. Gives nothing after a failure. */
export async function measureChecked(team, workload, seconds, report) {
  const subject = `${team.id} on ${workload.id}`;
  const run = await measure(team, workload, seconds).catch((error) => report.problem(subject, error));
  if (run?.overlaps > 0) {
    report.problem(subject, new Error(`EXCLUSION BROKEN in ${run.overlaps} of ${run.holds} holds`));
  }
  return run;
}

/**
 * V8 compiles a path only after thousands of calls, and contention leaves each process few. So every lock first
 * runs on free names and then on a contended one. With less, its rate on `hot` still rises from round to round.
 */
export async function warmUpTeams(teams, { seconds }, report) {
  for (const team of teams) {
    const free = { id: "the warm-up", processes: team.clients.length, tasks: 4, names: 100_000 };
    const contended = { ...free, tasks: 1, names: 1, hold: "turn" };
    await measureChecked(team, free, Math.min(4 * seconds, 2), report);
    await measureChecked(team, contended, Math.min(10 * seconds, 5), report);
  }
}

/**
 * Warms up each `{ team, workload }`, then times each once a round, reversing the order every round. All the teams
 * stay running, so it suits workloads that mostly wait; `measureInTurns` is for those that fill the cores.
 */
export async function measureRounds(pairs, { rounds, seconds }, report) {
  const cells = pairs.map((pair) => ({ ...pair, runs: [], failed: false }));
  for (let round = 0; round <= rounds; round++) {
    report.progress(round === 0 ? `warming up ${cells.length} pairings` : `round ${round} of ${rounds}`);
    for (const cell of round % 2 === 0 ? cells : cells.toReversed()) {
      if (cell.failed) continue;
      const run = await measureChecked(
        cell.team,
        cell.workload,
        round === 0 ? WARM_UP_SECONDS : seconds,
        report,
      );
      if (!run) cell.failed = true;
      else if (round > 0) cell.runs.push(run);
    }
  }
  return cells.filter((cell) => !cell.failed).map(summarise);
}
