// `npm run bench:features`: everything beyond the plain `request`, each beside the nearest peer.
import { idle, query, refusedTry, retained, runCommandTime, startup } from "./features/probes.js";
import { election, manyClients, RATE_IDS, rates } from "./features/rates.js";
import { runCommand } from "./harness/command.js";
import { contendersNamed, NO_LOCK } from "./harness/contenders.js";
import { warmUpTeams } from "./harness/measure.js";
import { serverPool } from "./harness/servers.js";
import { startTeams } from "./harness/teams.js";

// These share one set of running teams. The one that leaves large heaps behind comes last.
const PROBES = { startup, run: runCommandTime, "refused-try": refusedTry, retained, election, query };

async function run(options, report) {
  const chosen = (id) => options.workloads.includes(id);
  const figures = {};
  const runSection = async (id, section, ...subjects) => {
    report.progress(id);
    figures[id] = await section(...subjects, options, report).catch((error) => report.problem(id, error));
  };
  if (RATE_IDS.some(chosen)) await runSection("rates", rates);
  if (chosen("clients")) await runSection("clients", manyClients);
  const probes = Object.entries(PROBES).filter(([id]) => chosen(id));
  if (probes.length === 0 && !chosen("idle")) return figures;

  const context = { servers: serverPool(), profileFolder: options.profileFolder };
  const teams = await startTeams(options.contenders, context, report);
  if (chosen("idle")) await runSection("idle", idle, teams);
  await warmUpTeams(
    teams.filter(({ id }) => id !== NO_LOCK.id),
    options,
    report,
  );
  for (const [id, probe] of probes) await runSection(id, probe, teams);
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
  workloads: [...RATE_IDS, "clients", "idle", ...Object.keys(PROBES)],
  defaults: { rounds: 3, seconds: 0.3 },
  run,
});
