// The record of who held which name when, and the exclusion check over several processes' records.
import { addToHistogram, newHistogram } from "./statistics.js";

const [NAME, ENTERED, EXITED, FIELDS] = [0, 1, 2, 3];

/** One process's holds, in order of entry. */
export class HoldLog {
  #rows = new Float64Array(FIELDS << 18);
  #length = 0;

  /** Returns the row to give to `exit`. Until then the hold counts as an instant. */
  enter(nameId, atMs) {
    const row = this.#length;
    if (row === this.#rows.length) {
      const grown = new Float64Array(row * 2);
      grown.set(this.#rows);
      this.#rows = grown;
    }
    this.#rows[row + NAME] = nameId;
    this.#rows[row + ENTERED] = atMs;
    this.#rows[row + EXITED] = atMs;
    this.#length += FIELDS;
    return row;
  }

  exit(row, atMs) {
    this.#rows[row + EXITED] = atMs;
  }

  rows() {
    return this.#rows.slice(0, this.#length);
  }
}

function forEachByEntry(logs, visit) {
  const cursors = logs.map(() => 0);
  for (;;) {
    let first = -1;
    let earliestMs = Number.POSITIVE_INFINITY;
    for (let owner = 0; owner < logs.length; owner++) {
      if (cursors[owner] < logs[owner].length && logs[owner][cursors[owner] + ENTERED] < earliestMs) {
        earliestMs = logs[owner][cursors[owner] + ENTERED];
        first = owner;
      }
    }
    if (first < 0) return;
    visit(first, logs[first][cursors[first] + NAME], earliestMs, logs[first][cursors[first] + EXITED]);
    cursors[first] += FIELDS;
  }
}

/**
 * Replays the logs in order of entry. An overlap is an entry that found `limit` holders inside, at any time
 * in the run. A hand-off is an entry, inside the window, that follows another process's hold of the name.
 */
export function auditHolds(logs, { fromMs, untilMs, limit = 1 }) {
  const names = new Map();
  const audit = { holds: 0, overlaps: 0, handOffs: 0, gaps: newHistogram() };
  forEachByEntry(logs, (owner, nameId, enteredMs, exitedMs) => {
    audit.holds++;
    const previous = names.get(nameId);
    const exitsMs = previous?.exitsMs.filter((atMs) => atMs > enteredMs) ?? [];
    if (exitsMs.length >= limit) audit.overlaps++;
    if (previous && previous.owner !== owner && enteredMs >= fromMs && enteredMs < untilMs) {
      audit.handOffs++;
      addToHistogram(audit.gaps, Math.max(0, enteredMs - previous.exitsMs.at(-1)));
    }
    exitsMs.push(exitedMs);
    names.set(nameId, { owner, exitsMs });
  });
  return audit;
}
