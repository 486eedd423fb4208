import { Chain } from "../chain.js";
import { NO_SEAT } from "../messages.js";
import { ORDINARY } from "../rank.js";
import { keepShape } from "../shapes.js";
import { Bid } from "./bid.js";
import { BidQueue } from "./bid-queue.js";
import { Session } from "./session.js";

/** The grantees of a semaphore that have entered. */
class Seats extends Chain<Bid> {
  bits = 0n;
  // A seat can be here twice, while the release of its last user is on its way.
  private readonly users = new Map<number, number>();

  take(bid: Bid): void {
    this.append(bid);
    this.users.set(bid.seat, (this.users.get(bid.seat) ?? 0) + 1);
    this.bits |= 1n << BigInt(bid.seat);
  }

  vacate(bid: Bid): void {
    this.unlink(bid);
    const others = (this.users.get(bid.seat) as number) - 1;
    if (others > 0) {
      this.users.set(bid.seat, others);
    } else {
      this.users.delete(bid.seat);
      this.bits &= ~(1n << BigInt(bid.seat));
    }
  }
}

/** The part of a ballot that only a name with rivals needs. */
export class Contest extends BidQueue {
  seats: Seats | undefined = undefined;
  /** What the grantees were last told. */
  toldBest: Bid | undefined = undefined;
  toldSteal = false;
  mustRetell = false;
}

/** One name at one voter. The chain holds the grantees that have no seat. */
export class Ballot extends Chain<Bid> {
  contest: Contest | undefined = undefined;
  private exclusiveGrantees = 0;

  constructor(
    readonly name: string,
    /** Every token granted from now on is above this. */
    public floor: number,
  ) {
    super();
  }

  get seatBits(): bigint {
    return this.contest?.seats?.bits ?? 0n;
  }

  /** Some bid that is here, or none if the name is out of use. */
  anyBid(): Bid | undefined {
    return this.first ?? this.contest?.seats?.first ?? this.contest?.best();
  }

  contested(): Contest {
    this.contest ??= new Contest();
    return this.contest;
  }

  addGrantee(bid: Bid): void {
    if (bid.seat === NO_SEAT) {
      this.append(bid);
      if (bid.mode === "exclusive") this.exclusiveGrantees++;
      return;
    }
    const contest = this.contested();
    contest.seats ??= new Seats();
    contest.seats.take(bid);
    contest.mustRetell = true;
  }

  remove(bid: Bid): void {
    if (!bid.isGranted) {
      this.contested().remove(bid);
    } else if (bid.seat === NO_SEAT) {
      this.unlink(bid);
      if (bid.mode === "exclusive") this.exclusiveGrantees--;
    } else {
      const contest = this.contested();
      contest.seats?.vacate(bid);
      contest.mustRetell = true;
    }
  }

  /** The same as `blockersOf(bid).length > 0`, without the walk. */
  blocks(bid: Bid): boolean {
    if (bid.seat !== NO_SEAT) return this.blockersOf(bid).length > 0;
    const seated = this.contest?.seats?.first;
    if (seated && bid.isBlockedBy(seated)) return true;
    return bid.mode === "shared" ? this.exclusiveGrantees > 0 : this.first !== undefined;
  }

  blockersOf(bid: Bid): Bid[] {
    return this.grantees().filter((grantee) => bid.isBlockedBy(grantee));
  }

  grantees(): Bid[] {
    return this.items().concat(this.contest?.seats?.items() ?? []);
  }
}

const ballot = keepShape(new Ballot("", 0));
const terms = { ticket: 0, name: "", mode: "exclusive", stamp: 0, limit: 1, seat: NO_SEAT } as const;
keepShape(ballot.contested());
keepShape(new Bid(new Session(""), ballot, terms, ORDINARY, false), "high");
