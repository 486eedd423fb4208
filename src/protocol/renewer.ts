import type { Host, Machine, Peer } from "../machine/machine.js";
import type { ToRequester, ToVoter } from "./messages.js";
import type { Lease } from "./requester/types.js";
import { HANG_UP, PING, VALID } from "./timing.js";

/** Renewing starts when this share of a lease is left: the main thread has missed two pings. */
const STEP_IN = 0.55;

export interface RenewerConfig {
  readonly requester: string;
  readonly maxStallMs: number;
}

export type RenewerCommand =
  /** The requester's `lease` event, and when the main thread passed it on. */
  | { readonly type: "lease"; readonly lease: Lease; readonly leaseMs: number; readonly at: number }
  /** Whether a caller is inside a hold. Give it before each wake. */
  | { readonly type: "holding"; readonly holding: boolean };

export type RenewerEvent =
  /** Open one connection, then report `connected` or `disconnected`. */
  { readonly type: "dial"; readonly voter: number } | { readonly type: "renewed"; readonly lease: Lease };

type RenewerHost = Host<ToVoter, RenewerEvent>;

interface Renewal {
  connection: number;
  leaseMs: number;
  validUntil: number;
  lookAt: number;
  phase: "down" | "dialling" | "up";
  /** When this thread's connection last opened, began to, or answered. */
  heardAt: number;
}

/**
 * Keeps a requester's leases going while its main thread is blocked inside a hold. It runs on a thread of
 * its own, dials only then, and never extends a lease that has run out.
 */
export class Renewer implements Machine<ToRequester, RenewerCommand, RenewerEvent, ToVoter> {
  private readonly renewals = new Map<number, Renewal>();
  private holding = false;
  private mainSeenAt = 0;

  constructor(private readonly config: RenewerConfig) {}

  command(command: RenewerCommand, host: RenewerHost): void {
    if (command.type === "holding") {
      this.holding = command.holding;
      return;
    }
    const { voter, connection } = command.lease;
    const { leaseMs } = command;
    const known = this.renewals.get(voter);
    // Between two stalls, the main thread may pass on a pong that is older than this thread's.
    const validUntil = Math.max(
      command.lease.validUntil,
      known?.connection === connection ? known.validUntil : 0,
    );
    this.mainSeenAt = command.at;
    if (known && known.phase !== "down") host.hangUp(voter);
    const lookAt = validUntil - STEP_IN * leaseMs;
    this.renewals.set(voter, { connection, leaseMs, validUntil, lookAt, phase: "down", heardAt: 0 });
  }

  connected(voter: Peer, host: RenewerHost): void {
    const renewal = this.renewals.get(voter);
    if (!renewal) return;
    renewal.phase = "up";
    renewal.heardAt = host.now;
    this.renew(voter, renewal, host);
  }

  disconnected(voter: Peer): void {
    const renewal = this.renewals.get(voter);
    if (renewal) renewal.phase = "down";
  }

  receive(voter: Peer, message: ToRequester, host: RenewerHost): void {
    const renewal = this.renewals.get(voter);
    if (message.type !== "renewed" || renewal?.connection !== message.connection) return;
    if (host.now >= renewal.validUntil) return;
    renewal.heardAt = host.now;
    renewal.validUntil = Math.max(renewal.validUntil, message.sentAt + VALID * renewal.leaseMs);
    host.emit({
      type: "renewed",
      lease: { voter, connection: renewal.connection, validUntil: renewal.validUntil },
    });
  }

  deadline(): number {
    let earliest = Infinity;
    for (const { lookAt } of this.renewals.values()) earliest = Math.min(earliest, lookAt);
    return earliest;
  }

  wake(host: RenewerHost): void {
    for (const [voter, renewal] of this.renewals) {
      if (host.now < renewal.lookAt) continue;
      const isOver = host.now >= renewal.validUntil || host.now - this.mainSeenAt >= this.config.maxStallMs;
      const isWanted = this.holding && !isOver;
      renewal.lookAt = isOver ? Infinity : host.now + PING * renewal.leaseMs;
      if (
        renewal.phase !== "down" &&
        (!isWanted || host.now - renewal.heardAt >= HANG_UP * renewal.leaseMs)
      ) {
        host.hangUp(voter);
        renewal.phase = "down";
      }
      if (!isWanted) continue;
      if (renewal.phase === "up") this.renew(voter, renewal, host);
      if (renewal.phase !== "down") continue;
      renewal.phase = "dialling";
      renewal.heardAt = host.now;
      host.emit({ type: "dial", voter });
    }
  }

  private renew(voter: Peer, { connection }: Renewal, host: RenewerHost): void {
    host.send(voter, { type: "renew", requester: this.config.requester, connection, sentAt: host.now });
  }
}
