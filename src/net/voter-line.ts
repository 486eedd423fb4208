import type { ToRequester, ToVoter } from "../protocol/messages.js";
import type { RequesterCommand, RequesterEvent, Trouble } from "../protocol/requester/types.js";
import { PING } from "../protocol/timing.js";
import { Backoff } from "./backoff.js";
import { dial, type Route } from "./dial.js";
import type { Driver } from "./driver.js";
import type { Channel } from "./voter-server.js";

export type RequesterDriver = Driver<ToRequester, RequesterCommand, RequesterEvent, ToVoter>;

const MAX_REDIAL_MS = 500;

/** Keeps a requester connected to one voter, dialling again whenever the connection ends. */
export class VoterLine {
  protected channel: Channel<ToVoter> | undefined;
  protected isStopped = false;
  protected readonly backoff: Backoff;

  constructor(
    protected readonly voter: number,
    private readonly route: Route<ToRequester, ToVoter>,
    protected readonly driver: RequesterDriver,
    leaseMs: number,
  ) {
    this.backoff = new Backoff(Math.min(PING * leaseMs, MAX_REDIAL_MS));
  }

  send(message: ToVoter): void {
    this.channel?.send(message);
  }

  connect(): void {
    const { driver, voter } = this;
    let hasOpened = false;
    this.channel = dial(this.route, {
      opened: () => {
        hasOpened = true;
        this.backoff.opened();
        driver.connected(voter);
      },
      messages: (messages, connection) => driver.receiveAll(voter, messages, connection),
      closed: (trouble) => this.ended(hasOpened, trouble),
    });
  }

  hangUp(): void {
    const { channel } = this;
    this.retry();
    channel?.close();
  }

  stop(): void {
    this.isStopped = true;
    this.backoff.cancel();
    this.hangUp();
  }

  protected ended(hadOpened: boolean, trouble: Trouble): void {
    this.retry();
    if (hadOpened) this.driver.disconnected(this.voter);
    this.driver.command({ type: "unreachable", voter: this.voter, trouble });
  }

  protected retry(): void {
    this.channel = undefined;
    if (!this.isStopped) this.backoff.retry(() => this.connect());
  }
}
