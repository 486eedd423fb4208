// `npm run bench:scale`: slower networks, and larger clusters.
import { runCommand } from "./harness/command.js";
import { contendersNamed } from "./harness/contenders.js";
import { measureDelays } from "./scale/delay.js";
import { measureVoters } from "./scale/voters.js";

const DELAYS_MS = { "1ms": 1, "20ms": 20 };

async function run(options, report) {
  const figures = {};
  if (options.workloads.includes("voters") && options.contenders.some(({ ours }) => ours)) {
    figures.voters = await measureVoters(report).catch((error) => report.problem("voters", error));
  }
  const delaysMs = options.workloads.flatMap((id) => DELAYS_MS[id] ?? []);
  if (delaysMs.length > 0) figures.delays = await measureDelays(delaysMs, options, report);
  return figures;
}

await runCommand({
  name: "bench:scale",
  contenders: contendersNamed([
    "ours-inside",
    "ours-separate",
    "redis-semaphore-1-tuned",
    "redlock-3-tuned",
    "postgres",
    "etcd3",
  ]),
  workloads: ["voters", ...Object.keys(DELAYS_MS)],
  defaults: { rounds: 3, seconds: 0.8 },
  run,
});
