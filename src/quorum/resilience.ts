import { memberships, type QuorumTable } from "./conditions.js";

/** The largest f such that any f failures leave some quorum whole. Exact when the bounds are equal. */
export interface FailuresSurvived {
  atLeast: number;
  atMost: number;
}

// Counted in visits to a quorum, not in time, so that the answer is the same on every machine.
const SEARCH_BUDGET = 30_000_000;

/** Looks for the fewest failures that break every quorum. Every two quorums of the table must meet. */
export function failuresSurvived(table: QuorumTable): FailuresSurvived {
  const search = new FailureSearch(table);
  // The members of one quorum break all the others, since it meets them.
  const enough = Math.min(search.greedyCount(), ...table.map((quorum) => quorum.length));
  for (let failures = Math.ceil(table.length / search.mostBrokenByOne); failures < enough; failures++) {
    const fatal = search.canBreakAll(failures);
    if (fatal === undefined) return { atLeast: failures - 1, atMost: enough - 1 };
    if (fatal) return { atLeast: failures - 1, atMost: failures - 1 };
  }
  return { atLeast: enough - 1, atMost: enough - 1 };
}

class FailureSearch {
  readonly mostBrokenByOne: number;
  private readonly quorumsOf: number[][];
  private readonly failedMembers: Int32Array;
  private whole: number;
  private budget = SEARCH_BUDGET;

  constructor(private readonly table: QuorumTable) {
    this.quorumsOf = memberships(table);
    this.mostBrokenByOne = Math.max(...this.quorumsOf.map((quorums) => quorums.length));
    this.failedMembers = new Int32Array(table.length);
    this.whole = table.length;
  }

  /** How many failures it takes when each is the one that breaks the most. */
  greedyCount(): number {
    const wouldBreak = this.quorumsOf.map((quorums) => quorums.length);
    const broken = new Set<number>();
    let failures = 0;
    for (; broken.size < this.table.length; failures++) {
      for (const quorum of this.quorumsOf[wouldBreak.indexOf(Math.max(...wouldBreak))] ?? []) {
        if (broken.has(quorum)) continue;
        broken.add(quorum);
        for (const voter of this.table[quorum] ?? []) (wouldBreak[voter] as number)--;
      }
    }
    return failures;
  }

  /** Undefined if the budget ran out first. */
  canBreakAll(failures: number): boolean | undefined {
    if (this.whole === 0) return true;
    if (this.whole > failures * this.mostBrokenByOne) return false;
    if (this.budget < 0) return undefined;
    for (const voter of this.table[this.failedMembers.indexOf(0)] ?? []) {
      this.change(voter, 1);
      const fatal = this.canBreakAll(failures - 1);
      this.change(voter, -1);
      if (fatal !== false) return fatal;
    }
    return false;
  }

  private change(voter: number, by: 1 | -1): void {
    const quorums = this.quorumsOf[voter] ?? [];
    this.budget -= quorums.length;
    for (const quorum of quorums) {
      const before = this.failedMembers[quorum] as number;
      this.failedMembers[quorum] = before + by;
      if (before === 0 || before + by === 0) this.whole -= by;
    }
  }
}
