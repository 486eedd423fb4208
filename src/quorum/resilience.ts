import { disjointPair, memberships, type QuorumTable } from "./conditions.js";

/** The largest f such that any f failures leave some quorum whole. Exact when the bounds are equal. */
export interface FailuresSurvived {
  atLeast: number;
  atMost: number;
}

// Counted in steps, not in time, so that the answer is the same on every machine.
const SEARCH_BUDGET = 100_000_000;

/** Looks for the fewest failures that break every quorum. */
export function failuresSurvived(table: QuorumTable): FailuresSurvived {
  if (
    table.length === 0 ||
    table.some((quorum) => quorum.length === 0 || quorum.some((voter) => !table[voter]))
  ) {
    throw new RangeError(
      "A quorum table has one set for each voter, none empty, with voters numbered from 0.",
    );
  }
  const search = new FailureSearch(table);
  let enough = search.greedyCount();
  // Where all quorums meet, the members of any one break them all.
  if (!disjointPair(table)) enough = Math.min(enough, ...table.map((quorum) => quorum.length));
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
  /** For each voter, how many whole quorums it is in. */
  private readonly wouldBreak: Int32Array;
  /** Voters that an earlier branch has tried, which the later ones keep alive. */
  private readonly spared: Uint8Array;
  private readonly tally: Int32Array;
  private whole: number;
  private budget = SEARCH_BUDGET;

  constructor(private readonly table: QuorumTable) {
    this.quorumsOf = memberships(table);
    this.wouldBreak = Int32Array.from(this.quorumsOf, (quorums) => quorums.length);
    this.mostBrokenByOne = Math.max(...this.wouldBreak);
    this.tally = new Int32Array(this.mostBrokenByOne + 1);
    this.failedMembers = new Int32Array(table.length);
    this.spared = new Uint8Array(table.length);
    this.whole = table.length;
  }

  /** How many failures it takes when each is the one that breaks the most. */
  greedyCount(): number {
    const failed: number[] = [];
    while (this.whole > 0) {
      const voter = this.wouldBreak.indexOf(Math.max(...this.wouldBreak));
      failed.push(voter);
      this.change(voter, 1);
    }
    for (const voter of failed) this.change(voter, -1);
    return failed.length;
  }

  /** Undefined if the budget ran out first. */
  canBreakAll(failures: number): boolean | undefined {
    if (this.whole === 0) return true;
    if (failures === 0) return false;
    if (this.budget < 0) return undefined;
    const mustBreak = this.whole - this.mostBrokenBy(failures - 1);
    const tried: number[] = [];
    let fatal: boolean | undefined = false;
    // Some member of the first whole quorum has to fail.
    for (const voter of this.table[this.failedMembers.indexOf(0)] ?? []) {
      if (this.spared[voter] || (this.wouldBreak[voter] as number) < mustBreak) continue;
      this.change(voter, 1);
      fatal = this.canBreakAll(failures - 1);
      this.change(voter, -1);
      if (fatal !== false) break;
      this.spared[voter] = 1;
      tried.push(voter);
    }
    for (const voter of tried) this.spared[voter] = 0;
    return fatal;
  }

  /** An upper bound: the worst voters' counts, as though no two shared a quorum. */
  private mostBrokenBy(failures: number): number {
    const { tally, wouldBreak, spared } = this;
    this.budget -= wouldBreak.length;
    tally.fill(0);
    for (let voter = 0; voter < wouldBreak.length; voter++) {
      if (!spared[voter]) (tally[wouldBreak[voter] as number] as number)++;
    }
    let broken = 0;
    for (let each = this.mostBrokenByOne, left = failures; each > 0 && left > 0; each--) {
      const voters = Math.min(left, tally[each] as number);
      broken += voters * each;
      left -= voters;
    }
    return broken;
  }

  private change(voter: number, by: 1 | -1): void {
    for (const quorum of this.quorumsOf[voter] ?? []) {
      const before = this.failedMembers[quorum] as number;
      this.failedMembers[quorum] = before + by;
      this.budget--;
      if (before !== 0 && before + by !== 0) continue;
      const members = this.table[quorum] ?? [];
      for (const member of members) (this.wouldBreak[member] as number) -= by;
      this.budget -= members.length;
      this.whole -= by;
    }
  }
}
