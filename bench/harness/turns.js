// Rounds in which the contenders take turns at the machine. Kept running, the idle ones and their servers take
// about a quarter of a core, and every wake of theirs stalls the lock that is being timed.
import { measureChecked, summarise, WARM_UP_SECONDS, warmUpTeams } from "./measure.js";
import { stopAll } from "./processes.js";
import { serverPool } from "./servers.js";
import { CLIENTS, startTeam } from "./teams.js";
import { CROWDED } from "./workloads.js";

export const CHECK_SECONDS = 0.2;

/** Starts the contender afresh, warms it up, times each of its cells once, and checks it in a crowd. */
async function takeTurn(contender, cells, options, report) {
  const { profileFolder, seconds } = options;
  const size = Math.max(CLIENTS, ...cells.map(({ workload }) => workload.processes));
  const team = await startTeam(contender, { servers: serverPool(), profileFolder, size });
  // The untimed runs of other workloads would blur a profile.
  const isProfiled = contender.ours && profileFolder;
  if (!isProfiled) await warmUpTeams([team], options, report);
  for (const { workload } of cells) await measureChecked(team, workload, WARM_UP_SECONDS, report);
  for (const { workload, runs } of cells) {
    const run = await measureChecked(team, workload, seconds, report);
    if (run) runs.push(run);
  }
  return isProfiled ? undefined : measureChecked(team, CROWDED, CHECK_SECONDS, report);
}

/** Times each `{ team, workload }` once a round, where `team` is a contender. The order reverses every round. */
export async function measureInTurns(pairs, options, report) {
  const cells = pairs.map((pair) => ({ ...pair, runs: [] }));
  const contenders = new Set(pairs.map(({ team }) => team));
  const crowded = [];
  for (let round = 1; round <= options.rounds; round++) {
    for (const contender of round % 2 === 1 ? [...contenders] : [...contenders].reverse()) {
      report.progress(`round ${round} of ${options.rounds}: ${contender.id}`);
      const own = cells.filter(({ team }) => team === contender);
      try {
        crowded.push(await takeTurn(contender, own, options, report));
      } catch (error) {
        report.problem(contender.id, error);
        contenders.delete(contender);
      }
      await stopAll();
    }
  }
  return {
    results: cells.filter(({ runs }) => runs.length > 0).map(summarise),
    crowded: crowded.filter(Boolean),
  };
}
