import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";

export function hasControllingTerminal(): boolean {
  try {
    closeSync(openSync("/dev/tty", constants.O_RDONLY | constants.O_NONBLOCK));
    return true;
  } catch {
    return false;
  }
}

/**
 * Tells a signal to the whole process group, such as Ctrl-C, from one to this process alone. The command has
 * had the first kind already, and many programs take a second Ctrl-C to mean "skip the clean-up". Node does
 * not say who sent a signal, so an idle shell in the group bears witness.
 */
export class GroupWitness {
  private witness = summon();

  /** Whether the signal that has just arrived went to the group. */
  sawSignal(): Promise<boolean> {
    const { shell, wasSignalled } = this.witness;
    this.witness = summon();
    shell.stdin?.destroy();
    return wasSignalled;
  }
}

function summon(): { shell: ChildProcess; wasSignalled: Promise<boolean> } {
  const shell = spawn("/bin/sh", ["-c", "trap 'exit 1' HUP INT QUIT TERM USR1 USR2; read line; exit 0"], {
    stdio: ["pipe", "ignore", "ignore"],
    env: {},
  });
  const wasSignalled = new Promise<boolean>((resolve) => {
    shell.on("exit", (code) => resolve(code !== 0)).on("error", () => resolve(false));
  });
  return { shell, wasSignalled };
}

/** Calls `before` at each Ctrl-Z, then stops as if there were no handler. Returns a function that ends this. */
export function onSuspend(before: () => void): () => void {
  const suspend = (): void => {
    before();
    process.off("SIGTSTP", suspend);
    process.kill(process.pid, "SIGTSTP");
    process.on("SIGTSTP", suspend);
  };
  process.on("SIGTSTP", suspend);
  return () => void process.off("SIGTSTP", suspend);
}
