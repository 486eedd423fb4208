import type { Wish } from "./arguments.js";
import type { Claim } from "./claim.js";
import type { Claims } from "./claims.js";
import { HeldLock } from "./lock.js";
import { type Reject, type Resolve, runWith } from "./request.js";
import type { Lock } from "./types.js";

/** Takes the names one by one in sorted order, so that no two callers can wait for each other. */
export async function requestAll(
  claims: Claims,
  names: readonly string[],
  wish: Wish,
  callback: (locks: Lock[] | null) => unknown,
  resolve: Resolve,
  reject: Reject,
): Promise<void> {
  const { runtime } = claims;
  const taken = new Map<string, Claim>();
  let hasFailed = false;
  const giveBack = (): void => {
    for (const claim of taken.values()) claim.withdraw();
  };
  const fail = (reason: unknown): void => {
    reject(reason);
    if (hasFailed) return;
    hasFailed = true;
    giveBack();
  };
  runtime.refresh();
  const deadline = runtime.now + wish.timeoutMs;
  try {
    for (const name of [...new Set(names)].sort()) {
      const timeoutMs = Math.max(Math.ceil(deadline - runtime.now), 0);
      const claim = claims.ask(name, wish, fail, timeoutMs);
      taken.set(name, claim);
      claim.onLoss = fail;
      // Asking is also when the lapse of an earlier lock is noticed.
      if (hasFailed) giveBack();
      await claim.decided;
      if (claim.isAbandoned || claim.loss) return;
      if (claim.token > 0) continue;
      giveBack();
      runWith([], callback, null, resolve, reject);
      return;
    }
  } catch (error) {
    fail(error);
    return;
  }
  runtime.refresh();
  const held = [...taken.values()];
  if (held.some((claim) => claim.isAbandoned || claim.loss)) return;
  // The work needs every lock, so the loss of one aborts the signals of all.
  const interruptAll = (reason: Error): void => {
    for (const claim of held) claim.onLoss = undefined;
    for (const claim of held) claim.interrupt(reason);
  };
  for (const claim of held) {
    claim.hold();
    claim.grantedAt = runtime.now;
    claim.onLoss = interruptAll;
  }
  const locks = names.map((name) => new HeldLock(taken.get(name) as Claim));
  runWith(held, callback, locks, resolve, reject);
}
