// The project's speed targets, judged on the medians of one run.
import { CONTENDERS } from "./contenders.js";
import { percent, times } from "./format.js";
import { unevenness } from "./measure.js";

const SPEED_UPS = {
  "ours-inside": { fresh: 2, repeat: 20, wide: 3, hot: 3, "hot-many": 5 },
  "ours-separate": { fresh: 2, repeat: 20, wide: 2.5, hot: 2, "hot-many": 2 },
};
const LOCAL_SPEED_UP = 2;
const TLS_SHARE = 0.75;
const MAX_UNEVENNESS = 0.1;
const PEERS = CONTENDERS.filter(({ ours }) => !ours);

function goalOf(id, workload) {
  if (id.endsWith("-tls")) return { rivals: [id.replace(/-tls$/, "")], target: TLS_SHARE, show: percent };
  if (id === "ours-local")
    return { rivals: ["proper-lockfile", "proper-lockfile-tuned"], target: LOCAL_SPEED_UP, show: times };
  // A cycle with separate voters waits for two servers, so on `fresh` it is held against peers that do too.
  const peers =
    id === "ours-separate" && workload === "fresh" ? PEERS.filter(({ nodes }) => nodes === 3) : PEERS;
  return { rivals: peers.map((peer) => peer.id), target: SPEED_UPS[id][workload], show: times };
}

function judgeSpeed({ contender, workload, rate }, results) {
  const { rivals, target, show } = goalOf(contender, workload);
  const ran = results.filter((result) => result.workload === workload && rivals.includes(result.contender));
  const [best] = ran.sort((a, b) => b.rate - a.rate);
  if (!best) return [];
  const value = rate / best.rate;
  const shown = [show(value), show === times ? `${target}×` : show(target)];
  return [{ contender, workload, against: best.contender, value, target, met: value >= target, shown }];
}

function judgeShares({ contender, workload, shares }) {
  if (workload !== "hot") return [];
  const [value, target] = [unevenness(shares), MAX_UNEVENNESS];
  const shown = [`${percent(value)} off`, `${percent(target)} off`];
  return [{ contender, workload, against: "even shares", value, target, met: value <= target, shown }];
}

export function judge(results) {
  return CONTENDERS.filter(({ ours }) => ours).flatMap(({ id }) =>
    results
      .filter(({ contender }) => contender === id)
      .flatMap((result) => [...judgeSpeed(result, results), ...judgeShares(result)]),
  );
}
