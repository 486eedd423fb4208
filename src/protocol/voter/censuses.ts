import { inParts, namedBytes } from "../limits.js";
import type { Entries, Entry } from "../messages.js";
import { TRY_SILENCE } from "../timing.js";
import type { Ballots } from "./ballots.js";
import type { Bid } from "./bid.js";
import type { Session } from "./session.js";
import type { VoterHost } from "./types.js";

interface Census {
  readonly asker: Session;
  readonly query: number;
  readonly name: string | undefined;
  readonly awaited: Set<Session>;
  /** Ticks of the voter since a report last came. */
  quietTicks: number;
}

/**
 * Answers queries. Only a requester knows its local queue and whether a vote is merely retained, so the
 * voter relays each one's report, and speaks for those that stay silent.
 */
export class Censuses {
  private readonly open = new Map<number, Census>();
  private readonly counts = new Map<Session, number>();
  private last = 0;

  constructor(
    private readonly leaseMs: number,
    private readonly ballots: Ballots,
  ) {}

  countOf(asker: Session): number {
    return this.counts.get(asker) ?? 0;
  }

  begin(
    asker: Session,
    { query, name, thorough }: { query: number; name: string | undefined; thorough: boolean },
    sessions: Iterable<Session>,
    host: VoterHost,
  ): void {
    const census: Census = { asker, query, name, awaited: new Set(), quietTicks: 0 };
    const id = ++this.last;
    this.open.set(id, census);
    this.counts.set(asker, this.countOf(asker) + 1);
    const involved = name === undefined ? sessions : new Set(this.bidsFor(name).map((bid) => bid.session));
    const silent = new Set<Session>();
    for (const session of involved) {
      if ((thorough && session === asker) || session.bids.size === 0) continue;
      if (
        thorough &&
        session.peer !== undefined &&
        !session.isSilentFor(TRY_SILENCE * this.leaseMs, host.now)
      ) {
        census.awaited.add(session);
        session.send({ type: "census", census: id, name }, host);
      } else {
        silent.add(session);
      }
    }
    this.speakFor(silent, census, host);
    this.endIfComplete(id, census, host);
  }

  report(from: Session, id: number, entries: readonly Entry[], last: boolean, host: VoterHost): void {
    const census = this.open.get(id);
    if (!census?.awaited.has(from)) return;
    census.quietTicks = 0;
    relay(census, from, entries, last ? "last" : "more", host);
    if (last) census.awaited.delete(from);
    this.endIfComplete(id, census, host);
  }

  tick(host: VoterHost): void {
    for (const [id, census] of this.open) {
      if (++census.quietTicks < 2) continue;
      this.speakFor(census.awaited, census, host);
      census.awaited.clear();
      this.endIfComplete(id, census, host);
    }
  }

  disconnected(session: Session, host: VoterHost): void {
    for (const [id, census] of this.open) {
      if (census.asker === session) census.awaited.clear();
      else if (census.awaited.delete(session)) this.speakFor(new Set([session]), census, host);
      this.endIfComplete(id, census, host);
    }
  }

  private speakFor(sessions: ReadonlySet<Session>, census: Census, host: VoterHost): void {
    const bySession = new Map([...sessions].map((session): [Session, Entry[]] => [session, []]));
    const bids =
      census.name === undefined ? [...sessions].flatMap(({ bids }) => [...bids]) : this.bidsFor(census.name);
    for (const { session, ballot, mode, limit, isGranted, priority, stamp } of bids) {
      const entry = { name: ballot.name, mode, limit, held: isGranted, priority, stamp, token: 0, ageMs: 0 };
      bySession.get(session)?.push(entry);
    }
    for (const [session, entries] of bySession) {
      for (const part of inParts(entries, namedBytes)) relay(census, session, part, "tickets", host);
    }
  }

  private bidsFor(name: string): Bid[] {
    const ballot = this.ballots.byName.get(name);
    return ballot?.grantees().concat(ballot.contest?.all() ?? []) ?? [];
  }

  private endIfComplete(id: number, { asker, query, awaited }: Census, host: VoterHost): void {
    if (awaited.size > 0) return;
    this.open.delete(id);
    const others = this.countOf(asker) - 1;
    if (others > 0) this.counts.set(asker, others);
    else this.counts.delete(asker);
    asker.send({ type: "answered", query }, host);
  }
}

function relay(
  { asker, query }: Census,
  { requester, label }: Session,
  entries: readonly Entry[],
  part: Entries["part"],
  host: VoterHost,
): void {
  asker.send({ type: "entries", query, requester, label, entries, part }, host);
}
