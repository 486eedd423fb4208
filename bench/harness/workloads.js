/**
 * A workload is `processes` × `tasks` loops of `operation` (default "request").
 * - `names`: how many names are drawn from; without it, each cycle has a new one.
 * - `hold`: the critical section; "turn" is one `setImmediate`, a number is milliseconds, the default is empty.
 * - `limit`: how many holders the check allows at once.
 * - `countHandOffs`: the figure is changes of process, since a poller mostly takes its own lock again.
 * - `crossesSocket`: no cycle of ours may be served from a retained lock.
 */
export const WORKLOADS = {
  fresh: { id: "fresh", processes: 1, tasks: 1, crossesSocket: true },
  repeat: { id: "repeat", processes: 1, tasks: 1, names: 1 },
  wide: { id: "wide", processes: 2, tasks: 64, names: 100_000, crossesSocket: true },
  hot: {
    id: "hot",
    processes: 4,
    tasks: 1,
    names: 1,
    hold: "turn",
    countHandOffs: true,
    crossesSocket: true,
  },
  "hot-many": { id: "hot-many", processes: 4, tasks: 16, names: 1, hold: "turn" },
};

/** Empty critical sections cannot be seen to overlap, so `wide` is also run, untimed, in a form that can. */
export const CROWDED = { id: "crowded", processes: 4, tasks: 8, names: 8, hold: 1 };

export const isSolo = ({ processes, tasks }) => processes * tasks === 1;
