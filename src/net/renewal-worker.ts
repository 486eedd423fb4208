// The renewal thread. The build bundles this file into a string, so that it survives an application's bundler.
import { type MessagePort, workerData } from "node:worker_threads";
import type { ToRequester, ToVoter } from "../protocol/messages.js";
import { Renewer, type RenewerCommand, type RenewerConfig, type RenewerEvent } from "../protocol/renewer.js";
import type { Address } from "./address.js";
import type { Connection } from "./connection.js";
import { dial } from "./dial.js";
import { asRequester } from "./dialects.js";
import { Driver } from "./driver.js";
import type { Security } from "./security.js";
import { Clock } from "./time.js";

export interface RenewalSetup extends RenewerConfig {
  readonly security: Security;
  readonly uptimeLeadMs: number;
  /** Takes the requester's leases, and returns the renewed ones. */
  readonly port: MessagePort;
  /** Its one element counts the callers inside holds. */
  readonly callersInside: Int32Array;
}

export type SharedLease = Extract<RenewerCommand, { type: "lease" }> & { readonly address: Address };

const addresses = new Map<number, Address>();
const setup = workerData as RenewalSetup;
const renewer = new Renewer(setup);
const connections = new Map<number, Connection<ToRequester, ToVoter>>();
const traffic = { messagesSent: 0, messagesReceived: 0 };

const driver: Driver<ToRequester, RenewerCommand, RenewerEvent, ToVoter> = new Driver(
  renewer,
  new Clock(setup.uptimeLeadMs),
  {
    send: (voter, message) => connections.get(voter)?.send(message),
    hangUp: (voter) => connections.get(voter)?.close(),
    onTime: () =>
      renewer.command({ type: "holding", holding: Atomics.load(setup.callersInside, 0) > 0 }, driver),
    onEvent: (event) => (event.type === "dial" ? connect(event.voter) : setup.port.postMessage(event.lease)),
    onFailure(error) {
      throw error;
    },
  },
);

function connect(voter: number): void {
  const route = {
    address: addresses.get(voter) as Address,
    security: setup.security,
    dialect: asRequester,
    traffic,
  };
  const connection = dial(route, {
    opened: () => driver.connected(voter),
    messages: (messages) => driver.receiveAll(voter, messages, connection),
    closed: () => driver.disconnected(voter),
  });
  connections.set(voter, connection);
}

setup.port.on("message", (shared: SharedLease) => {
  addresses.set(shared.lease.voter, shared.address);
  driver.command(shared);
});
