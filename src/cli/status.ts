import type { Command } from "commander";
import type { ClusterStatus, LockManager } from "../index.js";
import { openLocks } from "./cluster.js";
import { EXIT } from "./exit.js";
import { jsonLine } from "./output.js";
import { table } from "./text.js";

export async function showStatus(command: Command): Promise<void> {
  const {
    timeout = 2000,
    json,
    local,
  } = command.opts<{ timeout?: number; json?: boolean; local?: boolean }>();
  const locks = openLocks(command, { noQuorumMs: timeout });
  // The machine's voter starts on demand, so at first it is down.
  if (local) await locks.ready();
  const status = await firstAnswers(locks, timeout);
  const exitCode = status.quorum ? 0 : status.voters.some(refuses) ? EXIT.refused : EXIT.noQuorum;
  // Exits without waiting for a dial or a DNS query that is still under way.
  process.stdout.write(`${json ? jsonLine(status) : describe(status)}\n`, () => process.exit(exitCode));
}

const refuses = ({ state }: { state: string }): boolean => state === "auth" || state === "config";

function firstAnswers(locks: LockManager, timeoutMs: number): Promise<ClusterStatus> {
  return new Promise((resolve) => {
    const review = (status: ClusterStatus): void => {
      if (status.voters.every(({ state }) => state !== "connecting")) resolve(status);
    };
    setTimeout(() => resolve(locks.status()), timeoutMs);
    locks.on("status", review);
    review(locks.status());
  });
}

function describe({ quorum, voters }: ClusterStatus): string {
  const rows = voters.map(({ address, state, detail, roundTripMs }) => [
    address,
    state,
    roundTripMs === undefined ? "-" : `${roundTripMs.toFixed(1)} ms`,
    detail || (state === "connecting" ? "no answer yet" : ""),
  ]);
  const voting = voters.filter(({ state }) => state === "voting").length;
  const verdict = `${quorum ? "Quorum" : "No quorum"}: ${voting} of ${voters.length} voting.`;
  return [table([["VOTER", "STATE", "ROUND TRIP", "DETAIL"], ...rows]), verdict].join("\n");
}
