import { type ChildProcess, fork } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EXIT, exitCodeOfSignal, Failure } from "../exit.js";
import { exitWhenUnread, exitWith, jsonLine } from "../output.js";
import { REPLICA_PROGRAM } from "../programs.js";
import { table } from "../text.js";
import { type Entry, lockWorked, type Tally, tally } from "./ledger.js";
import type { Order, Report } from "./replica.js";

const REPLICAS = 3;
const UPDATES_EACH = 200;
const LEASE_MS = 1500;
const PATIENCE_MS = 60_000;
const PROGRESS_EVERY = 100;

type Say = (line: string) => void;

export async function demo(asJson: boolean): Promise<void> {
  const say: Say = asJson ? () => {} : console.log;
  const voters = await freeAddresses();
  const folder = mkdtempSync(join(tmpdir(), "quorlock-demo-"));
  const replicas = voters.map(() => fork(REPLICA_PROGRAM));
  process.on("exit", () => {
    for (const replica of replicas) replica.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => process.exit(exitCodeOfSignal(signal)));
  }
  exitWhenUnread();
  setTimeout(() => exitWith(new Failure(EXIT.failed, "The demo is stuck.")), PATIENCE_MS).unref();

  say(`Starting ${REPLICAS} replicas. They are also the voters: there is no lock server.`);
  const shared = { voters, secret: randomBytes(32).toString("hex"), leaseMs: LEASE_MS, stateDir: folder };
  await Promise.all(
    replicas.map((replica, index) =>
      ask(replica, { type: "join", options: { ...shared, self: voters[index] } }),
    ),
  );
  say(`Each will read one shared file, add a line and write it back, ${UPDATES_EACH} times.`);
  say("\nWithout the lock:");
  const { updates, lost } = await race(replicas, join(folder, "unlocked.json"), false, say);
  say("\nWith the lock:");
  const withLock = await race(replicas, join(folder, "locked.json"), true, say);
  await Promise.all(replicas.map((replica) => replica.kill("SIGKILL") && once(replica, "exit")));

  const ok = lockWorked(withLock);
  const withoutLock = { updates, lost };
  console.log(
    asJson ? jsonLine({ ok, leaseMs: LEASE_MS, withoutLock, withLock }) : summary(withoutLock, withLock),
  );
  if (!ok) process.exitCode = EXIT.failed;
}

async function race(replicas: ChildProcess[], file: string, useLock: boolean, say: Say): Promise<Tally> {
  writeFileSync(file, "[]");
  const reported: string[] = [];
  const wrote = (id: string): void => {
    if (reported.push(id) % PROGRESS_EVERY === 0) say(`  ${reported.length} updates written`);
  };
  await Promise.all(
    replicas.map(async (replica, index) => {
      const hangAt = useLock && index === 0 ? UPDATES_EACH / 2 : undefined;
      const end = await ask(replica, { type: "work", file, updates: UPDATES_EACH, useLock, hangAt }, wrote);
      if (end !== "hanging") return;
      replica.kill("SIGKILL");
      say(`  SIGKILL to replica ${index + 1} (pid ${replica.pid}), a voter, while it holds the lock`);
    }),
  );
  return tally(reported, JSON.parse(readFileSync(file, "utf8")) as Entry[]);
}

function ask(replica: ChildProcess, order: Order, wrote?: (id: string) => void): Promise<Report["type"]> {
  return new Promise((resolve, reject) => {
    const fail = (why: string): void => reject(new Failure(EXIT.failed, `A replica failed: ${why}`));
    replica.removeAllListeners("message").once("exit", () => fail("it ended early."));
    replica.on("message", (report: Report) => {
      if (report.type === "wrote") wrote?.(report.id);
      else if (report.type === "failed") fail(report.message);
      else resolve(report.type);
    });
    replica.send(order);
  });
}

async function freeAddresses(): Promise<string[]> {
  const servers = Array.from({ length: REPLICAS }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const addresses = servers.map((server) => `127.0.0.1:${(server.address() as AddressInfo).port}`);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return addresses;
}

function summary(without: Pick<Tally, "updates" | "lost">, locked: Tally): string {
  const order = locked.tokensRise ? "always rising" : "OUT OF ORDER";
  const rows = table([
    ["Updates lost without the lock:", `${without.lost} of ${without.updates}`],
    ["Updates lost with the lock:", `${locked.lost} of ${locked.updates}`],
    ["Fencing tokens:", `${order}, from ${locked.firstToken} to ${locked.lastToken}`],
    ["Longest pause:", `${locked.longestPauseMs} ms (a dead holder's lease here is ${LEASE_MS} ms)`],
  ]);
  return ["", rows, "", lockWorked(locked) ? "The lock held." : "THE LOCK FAILED."].join("\n");
}
