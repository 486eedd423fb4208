// The features that are not loops. Each takes the teams, prints a table and returns its figures.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { nowMs } from "../harness/clock.js";
import { duration, figure, whole } from "../harness/format.js";
import { nextWindow } from "../harness/measure.js";
import { launch, temporaryFolder } from "../harness/processes.js";
import { findProgram } from "../harness/servers.js";
import { median, percentileMs } from "../harness/statistics.js";
import { callAll } from "../harness/teams.js";

const QUERIED_LOCKS = 100_000;
const IDLE_SECONDS = 5;
const RETAINED_DELAY_TARGET_MS = 5;
const CLI = join(import.meta.dirname, "../../dist/cli/main.js");

const among = (teams, ids) => teams.filter(({ id }) => ids.includes(id));

/** Samples the subjects in turn, round after round, and gives each one's median of every figure. */
async function sampleInTurn(subjects, rounds, sample) {
  const samples = subjects.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, subject] of subjects.entries()) samples[index].push(await sample(subject));
  }
  return samples.map((own, index) => ({
    contender: subjects[index].id,
    ...Object.fromEntries(
      Object.keys(own[0]).map((key) => [key, median(own.map((figures) => figures[key]))]),
    ),
  }));
}

/** Another process holds `count` names while `work` runs in the first. */
async function whileHeld(team, count, work) {
  await team.clients[1].call("hold", count);
  try {
    return await work(team.clients[0]);
  } finally {
    await team.clients[1].call("letGo");
  }
}

export async function idle(teams, _options, report) {
  const read = () =>
    Promise.all(
      teams.map(async (team) => ({ ...(await team.usage(4)), own: await callAll(team.clients, "usage") })),
    );
  const before = await read();
  await sleep(IDLE_SECONDS * 1000);
  const results = (await read()).map(({ own, serverCpuUs }, team) => ({
    contender: teams[team].id,
    clientCpuPercent:
      median(own.map(({ cpuUs }, index) => cpuUs - before[team].own[index].cpuUs)) / IDLE_SECONDS / 1e4,
    serverCpuPercent: (serverCpuUs - before[team].serverCpuUs) / IDLE_SECONDS / 1e4,
    clientMegabytes: median(own.map(({ rssBytes }) => rssBytes)) / 1e6,
  }));
  report.table(
    "Idle, after one lock",
    ["Lock", "A client, % of a core", "All servers, % of a core", "A client's resident MB"],
    results.map((row) => [
      row.contender,
      row.clientCpuPercent.toFixed(2),
      row.serverCpuPercent.toFixed(2),
      figure(row.clientMegabytes),
    ]),
    { note: "no-lock is a Node process with the harness alone." },
  );
  return results;
}

export async function startup(teams, { rounds }, report) {
  const subjects = teams.filter(({ inside, id }) => !inside && id !== "no-lock");
  const results = await sampleInTurn(subjects, rounds, async (team) => {
    const guest = await team.openGuest();
    await guest.stop();
    return guest.startup;
  });
  report.table(
    "A new process",
    ["Lock", "Import", "Connect and first lock"],
    results.map((row) => [row.contender, duration(row.importMs), duration(row.firstLockMs)]),
  );
  return results;
}

export async function refusedTry(teams, { rounds, seconds }, report) {
  const subjects = among(teams, ["ours-inside", "ours-separate", "redis-semaphore-1", "postgres"]);
  const results = await sampleInTurn(subjects, rounds, async (team) => ({
    refusalMs: await whileHeld(team, 1, (client) => client.call("timeRefusalMs", seconds)),
  }));
  const rows = results.map((row) => [row.contender, duration(row.refusalMs)]);
  report.table("A try at a lock that another process holds", ["Lock", "Mean time to the refusal"], rows, {
    note: "redis-semaphore sleeps once, for 1 ms at least, before it reports a refusal.",
  });
  return results;
}

export async function query(teams, { rounds }, report) {
  const results = [];
  for (const team of among(teams, ["ours-inside", "ours-separate", "postgres"])) {
    const sampled = await whileHeld(team, QUERIED_LOCKS, (client) =>
      sampleInTurn([team], rounds, async () => ({
        queryMs: await client.call("timeQueryMs", QUERIED_LOCKS),
      })),
    );
    results.push(...sampled);
  }
  const rows = results.map((row) => [row.contender, duration(row.queryMs)]);
  report.table(`Listing ${whole(QUERIED_LOCKS)} locks that another process holds`, ["Lock", "Time"], rows);
  return results;
}

async function longestPingMs(client, { fromMs, untilMs }) {
  let longestMs = 0;
  for (let sentMs = nowMs(); sentMs < untilMs; sentMs = nowMs()) {
    await client.call("ping");
    if (sentMs >= fromMs) longestMs = Math.max(longestMs, nowMs() - sentMs);
    await sleep(10);
  }
  return longestMs;
}

export async function retained(teams, { rounds }, report) {
  const subjects = among(teams, ["ours-inside", "ours-separate", "ours-local"]);
  const results = await sampleInTurn(subjects, rounds, async ({ clients: [looper, visitor] }) => {
    const run = { processes: 2, tasks: 1, names: 1, ...nextWindow(1) };
    const [timerGapMs, pingMs] = await Promise.all([
      // As a lone task it keeps no record of its holds, and loops as fast as on `repeat`.
      looper.call("runBesideTimer", { ...run, processes: 1 }),
      longestPingMs(looper, run),
      visitor.call("run", { ...run, pauseMs: 20 }),
    ]);
    const [loop, visits] = await callAll([looper, visitor], "takeRecord");
    const p50Ms = percentileMs([visits.waits], 0.5);
    return { rate: loop.timedCycles, p50Ms, longestMs: visits.longestMs, timerGapMs, pingMs };
  });
  report.table(
    "A process that loops on one name, while another asks for it every 20 ms",
    [
      "Lock",
      "Loop, cycles/s",
      "Other's wait p50",
      "Longest",
      "Loop's 1 ms timer, longest gap",
      "Its socket, longest reply",
      `Wait under ${RETAINED_DELAY_TARGET_MS} ms`,
    ],
    results.map((row) => [
      row.contender,
      whole(row.rate),
      ...[row.p50Ms, row.longestMs, row.timerGapMs, row.pingMs].map(duration),
      row.longestMs < RETAINED_DELAY_TARGET_MS ? "yes" : "NO",
    ]),
    { note: "Each figure is the median over the rounds, of 1 s each." },
  );
  return results;
}

function runCommandOf({ id, cluster: { voters, secret } }) {
  const args = [CLI, "run", ...(secret ? [] : ["--insecure"]), "bench", "--", "true"];
  const env = { PATH: process.env.PATH, QUORLOCK_VOTERS: voters.join(), QUORLOCK_SECRET: secret };
  return { id: `quorlock run (${id})`, program: process.execPath, args, env };
}

export async function runCommandTime(teams, { rounds }, report) {
  const commands = [
    ...among(teams, ["ours-separate", "ours-separate-tls"]).map(runCommandOf),
    { id: "node, doing nothing", program: process.execPath, args: ["-e", "0"] },
    {
      id: "flock (one machine)",
      program: findProgram("flock", "util-linux"),
      args: [temporaryFolder(), "true"],
    },
  ];
  const results = await sampleInTurn(commands, rounds * 3, async ({ program, args, env }) => {
    const startedMs = nowMs();
    await launch(program, args, { env });
    return { wallMs: nowMs() - startedMs };
  });
  const rows = results.map((row) => [row.contender, duration(row.wallMs)]);
  report.table("Running `true` under a lock", ["Command", "Start to exit"], rows);
  return results;
}
