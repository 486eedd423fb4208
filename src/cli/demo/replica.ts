// One replica of the demo: a voter, and a worker that rewrites a shared file.
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type ConnectOptions, connect, type Lock, type LockManager, QuorlockError } from "../../index.js";
import type { Entry } from "./ledger.js";

export interface Work {
  readonly type: "work";
  readonly file: string;
  readonly updates: number;
  readonly useLock: boolean;
  /** Hangs in the middle of this update, to be killed there. */
  readonly hangAt: number | undefined;
}

export type Order = { readonly type: "join"; readonly options: ConnectOptions } | Work;

export type Report =
  | { readonly type: "wrote"; readonly id: string }
  | { readonly type: "done" | "hanging" }
  | { readonly type: "failed"; readonly message: string };

const report = (message: Report): unknown => process.send?.(message);
let locks: LockManager;

async function update({ file, hangAt }: Work, index: number, lock?: Lock): Promise<void> {
  const ledger = JSON.parse(readFileSync(file, "utf8")) as Entry[];
  await sleep(1);
  if (index === hangAt) await new Promise(() => report({ type: "hanging" }));
  const id = `${process.pid}/${index}`;
  ledger.push({ id, token: lock?.token ?? 0, atMs: Number(process.hrtime.bigint()) / 1e6 });
  // The rename keeps the file readable. It does nothing against a stale read.
  writeFileSync(`${file}.${process.pid}`, JSON.stringify(ledger));
  if (lock?.held === false) return;
  renameSync(`${file}.${process.pid}`, file);
  report({ type: "wrote", id });
}

/** A replica that the machine starves for a whole lease loses the lock, and skips that update. */
function ignoreLoss(error: unknown): void {
  if (!(error instanceof QuorlockError && error.code === "QUORLOCK_LOST")) throw error;
}

async function obey(order: Order): Promise<void> {
  if (order.type === "join") {
    locks = connect(order.options);
    await locks.ready();
    while (locks.status().voters.some(({ state }) => state !== "voting")) await sleep(10);
    return;
  }
  for (let index = 0; index < order.updates; index++) {
    if (order.useLock) await locks.request("ledger", (lock) => update(order, index, lock)).catch(ignoreLoss);
    else await update(order, index);
  }
}

process.on("disconnect", () => process.exit());
process.on("message", (order: Order) =>
  obey(order).then(
    () => report({ type: "done" }),
    (error: Error) => report({ type: "failed", message: error.message }),
  ),
);
