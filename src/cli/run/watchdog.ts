import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { WATCHDOG_PROGRAM } from "../programs.js";
import type { FamilyTraits } from "./family.js";

/** Each replaces the one before. Times are on the monotonic clock. */
export interface Orders {
  readonly family: FamilyTraits;
  readonly terminateAt: number;
  readonly killAt: number;
}

/** A second process that ends the command if this one is killed, is frozen or cannot renew the lock. */
export class Watchdog {
  /** False if it could not start. */
  readonly ready: Promise<boolean>;
  /** It has begun to end the command, or has died. */
  onAlarm: (cause: "expired" | "died") => void = () => {};
  isAlive = true;
  private readonly child: ChildProcessByStdio<Writable, Readable, null>;

  constructor() {
    const env = Object.entries(process.env).filter(([name]) => !/^(NODE|QUORLOCK)_/.test(name));
    this.child = spawn(process.execPath, [WATCHDOG_PROGRAM], {
      // Out of reach of whatever stops or kills this process's group.
      detached: true,
      stdio: ["pipe", "pipe", "ignore"],
      env: Object.fromEntries(env),
    });
    this.child.stdin.on("error", () => {});
    this.ready = new Promise((resolve) => {
      const died = (): void => {
        this.isAlive = false;
        resolve(false);
        this.onAlarm("died");
      };
      this.child.on("error", died).on("close", died);
      this.child.stdout.once("data", () => {
        this.child.stdout.once("data", () => this.onAlarm("expired"));
        resolve(true);
      });
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  order(orders: Orders): void {
    this.child.stdin.write(`${JSON.stringify(orders)}\n`);
  }

  dismiss(): void {
    this.onAlarm = () => {};
    this.child.kill("SIGKILL");
  }
}
