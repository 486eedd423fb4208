import type { Peer } from "../../machine/machine.js";
import type { ToRequester } from "../messages.js";
import { SerialMap } from "../serial-map.js";
import type { Bid } from "./bid.js";
import type { VoterHost } from "./types.js";

/** One requester as a voter knows it: its lease and its tickets. It outlives a connection. */
export class Session {
  readonly bids = new SerialMap<Bid>();
  label = "";
  peer: Peer | undefined = undefined;
  connection = 0;
  inProcess = false;
  /** When its main thread last spoke. */
  heardAt = 0;
  /** When its renewal thread's pings, or its last wish, stop counting. */
  keptUntil = 0;
  /** Found expired once. The next look, after the sockets have been read, is final. */
  overdue = false;

  constructor(readonly requester: string) {}

  send(message: ToRequester, host: VoterHost): void {
    if (this.peer !== undefined) host.send(this.peer, message);
  }

  isSilentFor(ms: number, now: number): boolean {
    return !this.inProcess && now - this.heardAt >= ms;
  }

  expiresAt(leaseMs: number): number {
    return this.inProcess ? Infinity : Math.max(this.heardAt + leaseMs, this.keptUntil);
  }
}
