/** One update, as the shared file records it. */
export interface Entry {
  readonly id: string;
  /** 0 without the lock. */
  readonly token: number;
  readonly atMs: number;
}

export interface Tally {
  readonly updates: number;
  readonly lost: number;
  readonly tokensRise: boolean;
  readonly firstToken: number;
  readonly lastToken: number;
  readonly longestPauseMs: number;
}

/** Compares the updates that the replicas reported as written with those that the file still has. */
export function tally(reported: readonly string[], ledger: readonly Entry[]): Tally {
  const kept = new Set(ledger.map(({ id }) => id));
  const steps = ledger.slice(1).map((entry, index) => ({ entry, before: ledger[index] as Entry }));
  return {
    updates: reported.length,
    lost: reported.filter((id) => !kept.has(id)).length,
    tokensRise: steps.every(({ entry, before }) => entry.token > before.token),
    firstToken: ledger[0]?.token ?? 0,
    lastToken: ledger.at(-1)?.token ?? 0,
    longestPauseMs: Math.round(Math.max(0, ...steps.map(({ entry, before }) => entry.atMs - before.atMs))),
  };
}

export const lockWorked = ({ updates, lost, tokensRise }: Tally): boolean =>
  updates > 0 && lost === 0 && tokensRise;
