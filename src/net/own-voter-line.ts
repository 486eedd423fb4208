import { messageOf, type QuorlockError } from "../protocol/errors.js";
import type { ToRequester, ToVoter } from "../protocol/messages.js";
import type { Trouble } from "../protocol/requester/types.js";
import type { Cluster, OwnVoter } from "./cluster.js";
import { DIAL_TIMEOUT_MS, type Route } from "./dial.js";
import { isAddressInUse } from "./listener.js";
import { monotonicMs } from "./time.js";
import { type RequesterDriver, VoterLine } from "./voter-line.js";
import { VoterServer } from "./voter-server.js";

/** A sibling that is starting or stopping fails an attempt or two; a stranger on the port fails them all. */
const ATTEMPTS_AT_SIBLING = 6;

/**
 * The line to the voter named by `self`. This process serves it if the port is free. Otherwise a sibling
 * does, and this process takes over when the connection to it ends.
 */
export class OwnVoterLine extends VoterLine {
  server: VoterServer | undefined;
  private starting: Promise<void> | undefined;
  private hasBeenServed = false;
  private portError: QuorlockError | undefined;
  private failures = 0;
  private readonly createdAt = monotonicMs();

  constructor(
    private readonly cluster: Cluster,
    private readonly own: OwnVoter,
    route: Route<ToRequester, ToVoter>,
    driver: RequesterDriver,
    private readonly report: (error: QuorlockError | undefined) => void,
  ) {
    super(own.voter, route, driver, cluster.leaseMs);
  }

  override connect(): void {
    if (this.server) this.attach(this.server);
    else this.starting = this.host();
  }

  /** The voter at our address has welcomed us, so it is ours or a sibling's. */
  served(): void {
    if (this.hasBeenServed) return;
    this.hasBeenServed = true;
    this.report(undefined);
  }

  override hangUp(): void {
    super.hangUp();
    queueMicrotask(() => this.countFailure());
  }

  async closeServer(): Promise<void> {
    await this.starting;
    await this.server?.close();
  }

  protected override ended(hadOpened: boolean, trouble: Trouble): void {
    super.ended(hadOpened, trouble);
    this.countFailure();
  }

  private async host(): Promise<void> {
    const server = new VoterServer(this.cluster, this.own, {
      standing() {},
      failed: (error) => {
        this.server = undefined;
        process.emitWarning(`The voter stopped, and restarts: ${messageOf(error)}`, "QuorlockWarning");
      },
    });
    try {
      await server.start();
      this.server = server;
      this.portError = undefined;
      if (!this.isStopped) this.attach(server);
    } catch (error) {
      if (!this.isStopped) this.cannotHost(error as QuorlockError);
    }
  }

  private cannotHost(error: QuorlockError): void {
    if (isAddressInUse(error.cause)) {
      this.portError = error;
      super.connect();
      return;
    }
    this.portError = undefined;
    this.ended(false, { state: "down", detail: error.message });
    if (!this.hasBeenServed) this.report(error);
  }

  private countFailure(): void {
    if (this.hasBeenServed || this.isStopped || !this.portError) return;
    const isLate = monotonicMs() - this.createdAt > 1.5 * DIAL_TIMEOUT_MS && this.failures > 0;
    if (++this.failures >= ATTEMPTS_AT_SIBLING || isLate) this.report(this.portError);
  }

  private attach(server: VoterServer): void {
    const { driver, voter } = this;
    const channel = server.attach({
      send: (message) => driver.receive(voter, message),
      close: () => {
        if (this.channel === channel) this.ended(true, { state: "down", detail: "it has stopped" });
      },
    });
    this.channel = channel;
    this.backoff.opened();
    driver.connected(voter);
  }
}
