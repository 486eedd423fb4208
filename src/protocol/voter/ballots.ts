import { MAX_TICKETS_PER_REQUESTER } from "../limits.js";
import { type Hold, NO_SEAT, type Refusal, type Request } from "../messages.js";
import { ORDINARY, type Rank, REINFORCING } from "../rank.js";
import { rebuilt } from "../rebuilt.js";
import type { StampClock } from "../stamp-clock.js";
import { OVERRIDE_SILENCE, TRY_SILENCE } from "../timing.js";
import { Ballot, type Contest } from "./ballot.js";
import { Bid } from "./bid.js";
import type { Leaders } from "./leaders.js";
import type { Session } from "./session.js";
import { TOKEN_RANGE, type Tokens } from "./tokens.js";
import type { VoterHost } from "./types.js";

/** The voting rules, for every name in use at one voter. */
export class Ballots {
  byName = new Map<string, Ballot>();
  grants = 0;
  private isOpen = false;
  /** Names that can move on without a message: when a silence grows long, or the disk has caught up. */
  private readonly stalled = new Set<Ballot>();
  private readonly raises = new Map<Bid, number>();

  constructor(
    private readonly leaseMs: number,
    private readonly tokens: Tokens,
    private readonly clock: StampClock,
    private readonly leaders: Leaders,
  ) {}

  /** Ends recovery: grants start, above `floor`. */
  open(floor: number, host: VoterHost): void {
    this.isOpen = true;
    this.tokens.floor = Math.max(this.tokens.floor, floor);
    for (const ballot of this.byName.values()) {
      this.lift(ballot, floor);
      this.settle(ballot, host);
    }
  }

  request(session: Session, request: Request, host: VoterHost): void {
    this.byName = rebuilt(this.byName, request.ticket);
    const known = session.bids.get(request.ticket);
    if (known) {
      if (request.priority === REINFORCING && !known.isGranted) this.reinforce(known, host);
      return;
    }
    if (session.bids.size >= MAX_TICKETS_PER_REQUESTER) {
      refuse(session, request.ticket, "too-many", 0, host);
      return;
    }
    const ballot = this.ballotOf(request.name);
    const rival = ballot.anyBid();
    if (rival && rival.limit !== request.limit && request.priority !== REINFORCING) {
      refuse(session, request.ticket, "other-limit", rival.limit, host);
      return;
    }
    const bid = new Bid(session, ballot, request, request.priority, request.isTry);
    session.bids.set(bid.ticket, bid);
    // An unused name needs no queue.
    if (!rival && this.isOpen && this.reserve(bid)) {
      ballot.addGrantee(bid);
      this.sendGrant(bid, undefined, false, host);
    } else {
      this.enqueue(bid, host);
    }
  }

  yield(bid: Bid, host: VoterHost): void {
    if (!bid.isGranted) return;
    host.explain?.("The vote was given back, so its ticket queues again.");
    bid.ballot.remove(bid);
    this.raises.delete(bid);
    this.enqueue(bid, host);
  }

  release(bid: Bid, lastToken: number, host: VoterHost): void {
    this.lift(bid.ballot, lastToken);
    this.forget(bid, host);
    this.settle(bid.ballot, host);
  }

  /** Ends bids that were not released, so any token that they reserved may have been used. */
  drop(bids: readonly Bid[], host: VoterHost): void {
    for (const bid of bids) {
      if (bid.isGranted) {
        this.lift(bid.ballot, bid.high);
        // Many drops put the floor ahead of the wall clocks, and a voter that loses its file must hear of that.
        this.clock.reach(bid.high);
      }
      this.forget(bid, host);
    }
    for (const ballot of new Set(bids.map((bid) => bid.ballot))) this.settle(ballot, host);
  }

  raise(bid: Bid, to: number, host: VoterHost): void {
    if (!bid.isGranted) return;
    if (!this.tokens.reserve(to + TOKEN_RANGE)) {
      this.raises.set(bid, to);
      return;
    }
    this.raises.delete(bid);
    bid.high = Math.max(bid.high, to + TOKEN_RANGE);
    bid.session.send({ type: "raised", ticket: bid.ticket, high: bid.high }, host);
  }

  /** A semaphore's ticket has entered: it keeps its seat, and the vote is free for the next. */
  seat(bid: Bid, seat: number, token: number, host: VoterHost): void {
    if (bid.seat !== NO_SEAT || bid.limit === 1) return;
    const { ballot, isGranted } = bid;
    this.lift(ballot, token);
    if (isGranted) ballot.remove(bid);
    bid.seat = seat;
    if (isGranted) ballot.addGrantee(bid);
    this.settle(ballot, host);
  }

  busy(grantee: Bid, asker: Bid, host: VoterHost): void {
    if (!asker.isTry || asker.isGranted || asker.ballot !== grantee.ballot) return;
    if (!asker.isBlockedBy(grantee)) return;
    this.refuseTry(asker, host);
    this.settle(asker.ballot, host);
  }

  /** While recovering, takes a requester's word for a vote that an earlier run gave. */
  restore(session: Session, hold: Hold): Bid {
    const bid = new Bid(session, this.ballotOf(hold.name), hold, ORDINARY, false);
    bid.high = hold.high;
    this.tokens.hear(hold.high);
    session.bids.set(bid.ticket, bid);
    bid.ballot.addGrantee(bid);
    return bid;
  }

  /** Repeats to a grantee what its broken connection may have swallowed. */
  retell(bid: Bid, host: VoterHost): void {
    const { contest } = bid.ballot;
    const best = contest?.best();
    if (!contest || !best || bid.seat !== NO_SEAT) return;
    inquire(bid, best.rank(), contest.hasSteal, host);
    for (const asker of contest.tries) probe(bid, asker, host);
  }

  retryStalled(host: VoterHost): void {
    for (const [bid, to] of [...this.raises]) this.raise(bid, to, host);
    const ballots = [...this.stalled];
    this.stalled.clear();
    for (const ballot of ballots) this.settle(ballot, host);
  }

  private ballotOf(name: string): Ballot {
    let ballot = this.byName.get(name);
    if (!ballot) {
      ballot = new Ballot(name, this.tokens.floor);
      this.byName.set(name, ballot);
    }
    return ballot;
  }

  private reinforce(bid: Bid, host: VoterHost): void {
    const contest = bid.ballot.contested();
    contest.remove(bid);
    bid.priority = REINFORCING;
    bid.isTry = false;
    contest.mustRetell = true;
    this.enqueue(bid, host);
  }

  private enqueue(bid: Bid, host: VoterHost): void {
    const { ballot } = bid;
    ballot.contested().add(bid);
    const earlier = bid.isTry ? ballot.items() : undefined;
    this.settle(ballot, host);
    if (!earlier || bid.isGranted) return;
    for (const grantee of earlier) probe(grantee, bid, host);
  }

  /** Runs after every change to a name: grants what it can, then tells the grantees what is queued. */
  private settle(ballot: Ballot, host: VoterHost): void {
    const { contest } = ballot;
    if (contest) {
      const granted: Bid[] = [];
      do this.grantBest(ballot, contest, granted, host);
      while (contest.tries.length > 0 && this.refuseHopelessTries(ballot, contest, host));
      this.tell(ballot, contest, granted, host);
    }
    if (ballot.anyBid()) return;
    this.byName.delete(ballot.name);
    if (contest) this.stalled.delete(ballot);
  }

  private grantBest(ballot: Ballot, contest: Contest, granted: Bid[], host: VoterHost): void {
    if (!this.isOpen) return;
    for (let best = contest.best(); best; best = contest.best()) {
      const isBlocked = ballot.blocks(best);
      if (isBlocked && best.priority !== REINFORCING) return;
      if ((isBlocked && !this.overrideSilent(best, host)) || !this.reserve(best)) {
        this.stalled.add(ballot);
        return;
      }
      contest.remove(best);
      ballot.addGrantee(best);
      granted.push(best);
    }
  }

  /**
   * A dead waiter cannot yield, so a reinforcing ticket is granted beside silent grantees. Their votes are
   * no longer fresh, and this inquire reaches them before any pong that would refresh them.
   */
  private overrideSilent(bid: Bid, host: VoterHost): boolean {
    const blockers = bid.ballot.blockersOf(bid);
    const silenceMs = OVERRIDE_SILENCE * this.leaseMs;
    if (!blockers.every(({ session }) => session.isSilentFor(silenceMs, host.now))) return false;
    host.explain?.("The grantee is silent, so the reinforcing ticket is granted beside it.");
    const contest = bid.ballot.contested();
    for (const blocker of blockers) inquire(blocker, bid.rank(), contest.hasSteal, host);
    contest.mustRetell = true;
    return true;
  }

  private refuseHopelessTries(ballot: Ballot, contest: Contest, host: VoterHost): boolean {
    const silenceMs = TRY_SILENCE * this.leaseMs;
    const silent = ballot.items().filter(({ session }) => session.isSilentFor(silenceMs, host.now));
    // The waiters ahead at a semaphore may all find seats, so only their `busy` refuses a try there.
    const hopeless = contest.tries.filter(
      (bid) =>
        (bid.limit === 1 && contest.hasConflictingWaiterAhead(bid)) ||
        silent.some((grantee) => bid.isBlockedBy(grantee)),
    );
    for (const bid of hopeless) this.refuseTry(bid, host);
    this.stalled.add(ballot);
    return hopeless.length > 0;
  }

  private refuseTry(bid: Bid, host: VoterHost): void {
    host.explain?.("Somebody holds the lock or waits ahead, so the try is refused.");
    this.forget(bid, host);
    refuse(bid.session, bid.ticket, "busy", 0, host);
  }

  private tell(ballot: Ballot, contest: Contest, granted: readonly Bid[], host: VoterHost): void {
    const best = contest.best();
    const steal = contest.hasSteal;
    const changed = contest.mustRetell || best !== contest.toldBest || steal !== contest.toldSteal;
    if (!changed && granted.length === 0) return;
    contest.toldBest = best;
    contest.toldSteal = steal;
    contest.mustRetell = false;
    const ahead = best?.rank();
    if (changed) {
      // New grantees are last in the chain, and their grants carry the news.
      const firstNew = granted.find((bid) => bid.seat === NO_SEAT);
      for (let bid = ballot.first; bid && bid !== firstNew; bid = bid.next) inquire(bid, ahead, steal, host);
    }
    for (const bid of granted) {
      this.sendGrant(bid, ahead, steal, host);
      for (const asker of contest.tries) probe(bid, asker, host);
    }
  }

  private reserve(bid: Bid): boolean {
    bid.high = Math.max(bid.stamp, bid.ballot.floor + 1) + TOKEN_RANGE;
    return this.tokens.reserve(bid.high);
  }

  private sendGrant(bid: Bid, ahead: Rank | undefined, steal: boolean, host: VoterHost): void {
    host.explain?.("The vote is free, so it goes to the best-ranked ticket.");
    this.grants++;
    const { ticket, high } = bid;
    const seats = bid.ballot.seatBits;
    const clock = this.clock.read(host.wallUs);
    bid.session.send(
      { type: "grant", ticket, ahead, steal, seats, low: high - TOKEN_RANGE, high, clock },
      host,
    );
  }

  private lift(ballot: Ballot, token: number): void {
    if (token > ballot.floor) ballot.floor = token;
    if (token > this.tokens.floor) this.tokens.floor = token;
  }

  private forget(bid: Bid, host: VoterHost): void {
    bid.ballot.remove(bid);
    bid.session.bids.delete(bid.ticket);
    if (this.raises.size > 0) this.raises.delete(bid);
    this.leaders.withdraw(bid, host);
  }
}

function inquire(grantee: Bid, ahead: Rank | undefined, steal: boolean, host: VoterHost): void {
  host.explain?.("The queue has changed, so the grantee is told who waits first.");
  const seats = grantee.ballot.seatBits;
  grantee.session.send({ type: "inquire", ticket: grantee.ticket, ahead, steal, seats }, host);
}

function probe(grantee: Bid, asker: Bid, host: VoterHost): void {
  if (!asker.isBlockedBy(grantee)) return;
  const { requester, ticket } = asker;
  grantee.session.send({ type: "probe", ticket: grantee.ticket, asker: { requester, ticket } }, host);
}

function refuse(session: Session, ticket: number, reason: Refusal, limit: number, host: VoterHost): void {
  session.send({ type: "refused", ticket, reason, limit }, host);
}
