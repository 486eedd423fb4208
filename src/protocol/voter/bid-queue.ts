import { outranks, STEALING } from "../rank.js";
import type { Bid } from "./bid.js";

/** A binary heap that knows where each bid is, since waiters leave from the middle. */
class Heap {
  readonly bids: Bid[] = [];

  add(bid: Bid): void {
    this.bids.push(bid);
    this.sift(bid, this.bids.length - 1);
  }

  remove(bid: Bid): void {
    const last = this.bids.pop() as Bid;
    if (last !== bid) this.sift(last, bid.place);
    bid.leaveHeap();
  }

  private sift(bid: Bid, from: number): void {
    const { bids } = this;
    let place = from;
    for (;;) {
      let other = place > 0 ? bids[(place - 1) >> 1] : undefined;
      if (!other || outranks(other, bid)) {
        other = better(bids[2 * place + 1], bids[2 * place + 2]);
        if (!other || outranks(bid, other)) break;
      }
      const vacated = other.place;
      bids[place] = other;
      other.place = place;
      place = vacated;
    }
    bids[place] = bid;
    bid.place = place;
  }
}

function better(a: Bid | undefined, b: Bid | undefined): Bid | undefined {
  return !a || (b && outranks(b, a)) ? b : a;
}

/** The bids that wait for one name, in rank order. */
export class BidQueue {
  // Apart, so that a try learns at once whether a conflicting waiter is ahead of it.
  private readonly exclusive = new Heap();
  private readonly shared = new Heap();
  private readonly trying = new Heap();
  private steals = 0;

  get hasSteal(): boolean {
    return this.steals > 0;
  }

  get tries(): readonly Bid[] {
    return this.trying.bids;
  }

  best(): Bid | undefined {
    return better(better(this.exclusive.bids[0], this.shared.bids[0]), this.trying.bids[0]);
  }

  add(bid: Bid): void {
    this.heapOf(bid).add(bid);
    if (bid.priority === STEALING) this.steals++;
  }

  remove(bid: Bid): void {
    this.heapOf(bid).remove(bid);
    if (bid.priority === STEALING) this.steals--;
  }

  hasConflictingWaiterAhead(bid: Bid): boolean {
    const rival = better(this.exclusive.bids[0], bid.mode === "exclusive" ? this.shared.bids[0] : undefined);
    return rival !== undefined && outranks(rival, bid);
  }

  all(): Bid[] {
    return [...this.exclusive.bids, ...this.shared.bids, ...this.trying.bids];
  }

  private heapOf(bid: Bid): Heap {
    if (bid.isTry) return this.trying;
    return bid.mode === "exclusive" ? this.exclusive : this.shared;
  }
}
