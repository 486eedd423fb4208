import { checkVoterCount, cyclicBase, MAX_VOTERS } from "./base.js";
import { rotate } from "./cover.js";

export type QuorumKind = "cyclic" | "majority";

/** Sets of voters, numbered from 0, of which any two meet. Holds data only and never changes. */
export interface QuorumSystem {
  readonly voters: number;
  /** How many voters each quorum has. */
  readonly size: number;
  /** Equal exactly when the quorums are equal. */
  readonly id: string;
  /** The quorum that belongs to `voter`, who comes first in it. */
  quorumOf(voter: number): number[];
  /** Some quorum made only of `members`, which must be distinct: `members` itself if it is one. */
  within(members: readonly number[]): readonly number[] | undefined;
  /**
   * A quorum of usable voters with the fewest members outside `asked`. Ties go to `quorumOf(home)`, and
   * then to one that contains `home`.
   */
  choose(usable: (voter: number) => boolean, asked: readonly number[], home: number): number[] | undefined;
}

/** Where a majority is no larger than a cyclic quorum (up to five voters), "cyclic" gives every majority. */
export function quorumSystem(voters: number, kind: QuorumKind): QuorumSystem {
  checkVoterCount(voters);
  if (kind !== "cyclic" && kind !== "majority") {
    throw new RangeError(`Quorums are "cyclic" or "majority", not ${JSON.stringify(kind)}.`);
  }
  const majorities = new Majorities(voters);
  if (kind === "majority") return majorities;
  const base = cyclicBase(voters);
  return majorities.size <= base.length ? majorities : new Rotations(voters, base);
}

export class Majorities implements QuorumSystem {
  readonly size: number;
  readonly id: string;

  constructor(readonly voters: number) {
    this.size = Math.floor(voters / 2) + 1;
    this.id = `majority/${voters}`;
  }

  quorumOf(voter: number): number[] {
    return Array.from({ length: this.size }, (_, offset) => (voter + offset) % this.voters);
  }

  within(members: readonly number[]): readonly number[] | undefined {
    if (members.length < this.size) return undefined;
    return members.length === this.size ? members : members.slice(0, this.size);
  }

  choose(usable: (voter: number) => boolean, asked: readonly number[], home: number): number[] | undefined {
    const wasAsked = asked.length > 0 ? new Set(asked) : undefined;
    const quorum: number[] = [];
    // Going round from home settles the ties.
    for (let offset = 0; wasAsked && offset < this.voters && quorum.length < this.size; offset++) {
      const voter = (home + offset) % this.voters;
      if (wasAsked.has(voter) && usable(voter)) quorum.push(voter);
    }
    for (let offset = 0; offset < this.voters && quorum.length < this.size; offset++) {
      const voter = (home + offset) % this.voters;
      if (!wasAsked?.has(voter) && usable(voter)) quorum.push(voter);
    }
    return quorum.length === this.size ? quorum : undefined;
  }
}

// All zero between calls. It spares `within`, which runs for every grant, a set of its own.
const present = new Uint8Array(MAX_VOTERS);

class Rotations implements QuorumSystem {
  readonly size: number;
  readonly id: string;

  constructor(
    readonly voters: number,
    private readonly base: readonly number[],
  ) {
    this.size = base.length;
    this.id = `cyclic/${voters}/${base.join(",")}`;
  }

  quorumOf(voter: number): number[] {
    return rotate(this.base, voter, this.voters);
  }

  within(members: readonly number[]): readonly number[] | undefined {
    if (members.length < this.size) return undefined;
    for (const member of members) present[member] = 1;
    const owner = this.ownerAmong(members);
    for (const member of members) present[member] = 0;
    if (owner === undefined) return undefined;
    return members.length === this.size ? members : this.quorumOf(owner);
  }

  choose(usable: (voter: number) => boolean, asked: readonly number[], home: number): number[] | undefined {
    const wasAsked = asked.length > 0 ? new Set(asked) : undefined;
    // A voter to ask costs 2 and leaving out home costs 1, so that home only settles ties.
    const leastPossible = 2 * Math.max(0, this.size - asked.length);
    let best: number | undefined;
    let leastCost = Number.POSITIVE_INFINITY;
    for (let step = 0; step < this.voters && leastCost > leastPossible; step++) {
      const owner = (home + step) % this.voters;
      let cost = 1;
      for (const offset of this.base) {
        const voter = (owner + offset) % this.voters;
        if (!usable(voter)) {
          cost = Number.POSITIVE_INFINITY;
          break;
        }
        if (!wasAsked?.has(voter)) cost += 2;
        if (voter === home) cost -= 1;
      }
      if (cost < leastCost) {
        best = owner;
        leastCost = cost;
      }
    }
    return best === undefined ? undefined : this.quorumOf(best);
  }

  /** A quorum contains its owner, so only the members' own quorums can be wholly present. */
  private ownerAmong(members: readonly number[]): number | undefined {
    for (const owner of members) if (this.isPresent(owner)) return owner;
    return undefined;
  }

  private isPresent(owner: number): boolean {
    for (const offset of this.base) if (present[(owner + offset) % this.voters] === 0) return false;
    return true;
  }
}
