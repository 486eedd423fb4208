// `npm run bench:features`: everything beyond the plain `request`, each beside the nearest peer.
import { idle, query, refusedTry, retained, runCommandTime, startup } from "./features/probes.js";
import { election, manyClients, RATE_IDS, rates } from "./features/rates.js";
import { runCommand } from "./harness/command.js";
import { contendersNamed, NO_LOCK } from "./harness/contenders.js";
import { warmUpTeams } from "./harness/measure.js";
import { serverPool } from "./harness/servers.js";
import { startTeams } from "./harness/teams.js";

// Those that leave large heaps behind come last.
const SECTIONS = {
  startup,
  run: runCommandTime,
  rates,
  "refused-try": refusedTry,
  retained,
  election,
  clients: manyClients,
  query,
};

async function run(options, report) {
  const context = { servers: serverPool(), profileFolder: options.profileFolder };
  const teams = await startTeams(options.contenders, context, report);
  const chosen = (id) => options.workloads.includes(id);
  const figures = {};
  const runSection = async (id, section) => {
    report.progress(id);
    figures[id] = await section(teams, options, report).catch((error) => report.problem(id, error));
  };
  if (chosen("idle")) await runSection("idle", idle);
  await warmUpTeams(
    teams.filter(({ id }) => id !== NO_LOCK.id),
    options,
    report,
  );
  for (const [id, section] of Object.entries(SECTIONS)) {
    if (section === rates ? RATE_IDS.some(chosen) : chosen(id)) await runSection(id, section);
  }
  return figures;
}

await runCommand({
  name: "bench:features",
  contenders: [
    ...contendersNamed([
      "ours-inside",
      "ours-separate",
      "ours-separate-tls",
      "ours-local",
      "redis-semaphore-1",
      "redis-semaphore-1-tuned",
      "redlock-1",
      "postgres",
      "etcd3",
      "proper-lockfile",
    ]),
    NO_LOCK,
  ],
  workloads: ["idle", ...Object.keys(SECTIONS).flatMap((id) => (id === "rates" ? RATE_IDS : [id]))],
  defaults: { rounds: 3, seconds: 0.3 },
  run,
});
