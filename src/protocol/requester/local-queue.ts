import { invariant } from "../invariant.js";
import { MAX_TICKETS_PER_REQUESTER } from "../limits.js";
import type { Entry, Refusal } from "../messages.js";
import { rebuilt } from "../rebuilt.js";
import { SerialMap } from "../serial-map.js";
import type { StampClock } from "../stamp-clock.js";
import type { Links } from "./links.js";
import { Caller, Line, LocalName, type Ticket } from "./records.js";
import { Retention } from "./retention.js";
import type { Tickets } from "./tickets.js";
import type { Ask, RequesterHost } from "./types.js";

/** This process's callers: who waits behind which ticket, who is inside, and when a ticket has served its turn. */
export class LocalQueue {
  readonly callers = new SerialMap<Caller>();
  readonly retention = new Retention();
  /** Callers inside valid holds. */
  inside = 0;
  private names = new Map<string, LocalName>();
  /** Names where a steal is held back, and since when. */
  private readonly heldBack = new Map<LocalName, number>();

  constructor(
    private readonly tickets: Tickets,
    private readonly links: Links,
    private readonly clock: StampClock,
  ) {}

  ask(ask: Ask, host: RequesterHost): void {
    invariant(!this.callers.get(ask.caller), "a caller asks once");
    // Here, because no loop over this map is under way.
    this.names = rebuilt(this.names, ask.caller);
    let local = this.names.get(ask.name);
    const reason =
      this.callers.size >= MAX_TICKETS_PER_REQUESTER ? "too-many" : local && objection(local, ask);
    if (reason) {
      host.emit({ type: "refused", caller: ask.caller, reason, limit: local?.limit ?? 0 });
      return;
    }
    if (!local) {
      local = new LocalName(ask.name);
      this.names.set(ask.name, local);
    }
    local.callers++;
    if (ask.mode === "exclusive") local.exclusiveCallers++;
    local.limit = ask.limit;
    const line = this.lineToJoin(local, ask, host) ?? this.newLine(local, ask, host);
    const caller = new Caller(ask, line, this.clock.read(host.wallUs), host.now);
    this.callers.set(ask.caller, caller);
    line.append(caller);
    if (line.first === caller) this.advance(line, host);
  }

  leave(caller: Caller, host: RequesterHost): void {
    const { line, ticket } = caller;
    const { local } = line;
    this.forget(caller);
    if (caller.phase === "lapsed") {
      local.lapsed?.delete(caller);
      if (local.lapsed?.size === 0) this.resume(local, host);
    } else if (!ticket || ticket === line.ticket) {
      this.advance(line, host);
    } else if (!ticket.first) {
      this.tickets.release(ticket, host);
    }
    this.dropIfUnused(local);
  }

  /** Acts on whatever a ticket has just learnt. */
  review(ticket: Ticket, host: RequesterHost): void {
    const { line } = ticket;
    if (!ticket.entered) {
      if (this.tickets.tryToEnter(ticket, host)) this.enter(ticket, host);
      else if (ticket.full && ticket.isTry) this.refuse(ticket, "busy", 0, host);
      else if (ticket.full) this.tickets.answerProbes(ticket, host);
    } else if (isToldOfSteal(ticket)) {
      this.lose(ticket, "stolen", host);
    } else if (ticket.contested && !ticket.first) {
      host.explain?.("Somebody else wants the name, so the retained hold is released.");
      this.replaceTicket(line, host);
    }
  }

  refuse(ticket: Ticket, reason: Refusal, limit: number, host: RequesterHost): void {
    host.emit({ type: "refused", caller: ticket.head.ask.caller, reason, limit });
    this.leave(ticket.head, host);
  }

  lose(ticket: Ticket, cause: "lapsed" | "stolen", host: RequesterHost): void {
    const { line } = ticket;
    const { local } = line;
    host.explain?.(
      cause === "stolen" ? "A steal is queued, so it gives up its hold." : "Its hold has lapsed.",
    );
    for (const caller of ticket.items()) {
      host.emit({ type: "lost", caller: caller.ask.caller, cause });
      if (cause === "stolen") {
        this.forget(caller);
        continue;
      }
      this.stepOut(caller, ticket);
      caller.phase = "lapsed";
      local.lapsed ??= new Set();
      local.lapsed.add(caller);
    }
    if (ticket === line.ticket) this.replaceTicket(line, host);
    else this.tickets.release(ticket, host);
    // Tickets that nobody here may use would only hold up the other processes.
    if (local.lapsed) this.advanceLines(local, host);
    this.dropIfUnused(local);
  }

  /** Gives every line the ticket that it should have now that the usable voters have changed. */
  advanceAll(host: RequesterHost): void {
    for (const local of this.names.values()) this.advanceLines(local, host);
  }

  /** Lets a steal go once the callers that asked before it have been granted or queued. */
  releaseHeldBack(host: RequesterHost): void {
    for (const [local, since] of this.heldBack) {
      if (!this.links.haveAnsweredSince(since)) continue;
      this.heldBack.delete(local);
      for (const line of local.items()) line.heldBack = false;
      this.advanceLines(local, host);
    }
  }

  sweepRetained(host: RequesterHost): void {
    for (const ticket of this.retention.sweep(host.now)) {
      if (ticket === ticket.line.ticket && !ticket.first) this.replaceTicket(ticket.line, host);
    }
  }

  entries(name: string | undefined, now: number): Entry[] {
    const entries: Entry[] = [];
    if (name !== undefined && !this.names.has(name)) return entries;
    for (const { ask, phase, priority, stamp, token, since } of this.callers) {
      if (phase === "lapsed" || (name !== undefined && ask.name !== name)) continue;
      const { mode, limit } = ask;
      entries.push({
        name: ask.name,
        mode,
        limit,
        held: phase === "inside",
        priority,
        stamp,
        token,
        ageMs: now - since,
      });
    }
    return entries;
  }

  private lineToJoin(local: LocalName, ask: Ask, host: RequesterHost): Line | undefined {
    const line = local.last;
    if (!line || line.solo || isSolo(ask) || line.mode !== ask.mode || line.limit !== ask.limit)
      return undefined;
    // The voters forget a try when they refuse it, and would know nothing of whoever waits behind it.
    if (ask.kind !== "try") return line.first?.ask.kind === "try" ? undefined : line;
    // A try cannot wait its turn: it joins only to enter at once.
    return !line.first && this.mayAdmit(line, this.clock.read(host.wallUs), host) ? line : undefined;
  }

  private newLine(local: LocalName, ask: Ask, host: RequesterHost): Line {
    const earlier = local.last;
    const line = new Line(local, ask.mode, ask.limit, isSolo(ask));
    local.append(line);
    if (!earlier) return line;
    // Lines meet again at the voters, where only their stamps keep them in order.
    this.clock.pass(this.clock.read(host.wallUs));
    if (!earlier.first && !earlier.ticket?.first) this.replaceTicket(earlier, host);
    // As in Web Locks, a free lock goes to whoever asked first, and the steal then takes it from them.
    if (ask.kind === "steal" && local.items().some((each) => each.first && !each.ticket?.entered)) {
      this.heldBack.set(local, host.now);
      this.links.ping(host);
    }
    line.heldBack = this.heldBack.has(local);
    return line;
  }

  private enter(ticket: Ticket, host: RequesterHost): void {
    const { line, head } = ticket;
    const { local } = line;
    const robbed = head.ask.kind === "steal" ? local.lapsed : undefined;
    for (const caller of robbed ?? []) {
      host.emit({ type: "lost", caller: caller.ask.caller, cause: "stolen" });
      this.forget(caller);
    }
    this.admit(head, ticket, host);
    this.advance(line, host);
    // After the next caller's request, or a semaphore's vote would pass that caller by.
    this.tickets.publish(ticket, host);
    this.tickets.answerProbes(ticket, host);
    if (robbed) this.resume(local, host);
    if (isToldOfSteal(ticket)) this.lose(ticket, "stolen", host);
  }

  private admit(caller: Caller, ticket: Ticket, host: RequesterHost): void {
    const { line } = caller;
    // Readers need no order among themselves, so they share a token.
    const isNext = line.mode === "exclusive" && ticket.admitted > 0;
    ticket.lastToken = isNext ? ticket.lastToken + 1 : ticket.firstToken;
    invariant(ticket.lastToken <= ticket.greatestToken, "a token is inside its quorum's ranges");
    ticket.admitted++;
    line.unlink(caller);
    ticket.append(caller);
    caller.phase = "inside";
    caller.ticket = ticket;
    caller.token = ticket.lastToken;
    caller.since = host.now;
    line.local.inside++;
    this.inside++;
    host.emit({ type: "enter", caller: caller.ask.caller, token: caller.token });
  }

  /** Admits whoever the line's ticket can take, and replaces the ticket once it can take no more. */
  private advance(line: Line, host: RequesterHost): void {
    const { ticket } = line;
    if (ticket && !ticket.entered) {
      if (ticket.head === line.first && this.mayAsk(ticket.head)) return;
    } else if (ticket && line.limit === 1) {
      for (;;) {
        if (ticket.first && (line.mode === "exclusive" || !line.first)) return;
        if (!line.first || !this.mayAdmit(line, line.first.stamp, host)) break;
        this.admit(line.first, ticket, host);
      }
      if (!line.first && this.retention.keeps(ticket, host.now)) return;
    }
    this.replaceTicket(line, host);
  }

  private advanceLines(local: LocalName, host: RequesterHost): void {
    for (const line of local.items()) if (line.first) this.advance(line, host);
  }

  /** The request goes before the release, so that no voter passes over a caller that it should rank first. */
  private replaceTicket(line: Line, host: RequesterHost): void {
    const { first, ticket, local } = line;
    const quorum = first && this.mayAsk(first) ? this.links.preferred : undefined;
    line.ticket = first && quorum && this.tickets.open(first, quorum, host);
    if (ticket && !ticket.first) this.tickets.release(ticket, host);
    if (first) return;
    local.unlink(line);
    this.dropIfUnused(local);
  }

  /** Without a quorum a waiter gives its votes back: others may be able to use them. */
  private mayAsk({ line, ask }: Caller): boolean {
    return (
      this.links.preferred !== undefined && !line.heldBack && (!line.local.lapsed || ask.kind === "steal")
    );
  }

  private mayAdmit({ ticket, local, limit }: Line, stamp: number, host: RequesterHost): boolean {
    return (
      ticket?.entered === true &&
      limit === 1 &&
      !local.lapsed &&
      this.tickets.mayAdmit(ticket, stamp, host.now)
    );
  }

  private resume(local: LocalName, host: RequesterHost): void {
    local.lapsed = undefined;
    this.advanceLines(local, host);
  }

  private stepOut(caller: Caller, ticket: Ticket): void {
    ticket.unlink(caller);
    caller.line.local.inside--;
    this.inside--;
  }

  private forget(caller: Caller): void {
    const { line, ticket, ask } = caller;
    if (!ticket) line.unlink(caller);
    else if (caller.phase === "inside") this.stepOut(caller, ticket);
    this.callers.delete(ask.caller);
    line.local.callers--;
    if (ask.mode === "exclusive") line.local.exclusiveCallers--;
  }

  private dropIfUnused(local: LocalName): void {
    if (local.callers > 0 || local.first) return;
    this.names.delete(local.name);
    if (this.heldBack.size > 0) this.heldBack.delete(local);
  }
}

function objection(local: LocalName, ask: Ask): Refusal | undefined {
  if (local.callers > 0 && local.limit !== ask.limit) return "other-limit";
  if (ask.kind !== "try") return undefined;
  if (local.lapsed) return "busy";
  if (ask.limit > 1) return local.inside >= ask.limit ? "busy" : undefined;
  return (ask.mode === "exclusive" ? local.callers : local.exclusiveCallers) > 0 ? "busy" : undefined;
}

function isSolo(ask: Ask): boolean {
  return ask.kind === "steal" || ask.value !== undefined;
}

function isToldOfSteal(ticket: Ticket): boolean {
  for (const { granted, steal } of ticket.votes) if (granted && steal) return true;
  return false;
}
