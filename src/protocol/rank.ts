export const REINFORCING = 0;
export const STEALING = 1;
export const ORDINARY = 2;
export type Priority = typeof REINFORCING | typeof STEALING | typeof ORDINARY;

/** A ticket's place in the one order that every voter and requester agrees on. */
export interface Rank {
  readonly priority: Priority;
  readonly stamp: number;
  readonly requester: string;
  readonly ticket: number;
}

export function outranks(a: Rank, b: Rank): boolean {
  if (a.priority !== b.priority) return a.priority < b.priority;
  if (a.stamp !== b.stamp) return a.stamp < b.stamp;
  if (a.requester !== b.requester) return a.requester < b.requester;
  return a.ticket < b.ticket;
}
