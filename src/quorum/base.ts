import { singerSet } from "./singer.js";
import { SMALLEST_BASES } from "./smallest-bases.js";
import { wichmannCover } from "./wichmann.js";

export const MAX_VOTERS = 10_000;

export function checkVoterCount(voters: number): void {
  if (Number.isInteger(voters) && voters >= 1 && voters <= MAX_VOTERS) return;
  throw new RangeError(`The number of voters must be a whole number from 1 to ${MAX_VOTERS}, not ${voters}.`);
}

/**
 * A small set, ascending from 0, whose differences cover every residue modulo `voters`. Any two of its
 * rotations therefore meet. The result is part of a cluster's fingerprint: changing it splits clusters.
 */
export function cyclicBase(voters: number): number[] {
  checkVoterCount(voters);
  return SMALLEST_BASES[voters]?.slice() ?? singerSet(voters) ?? wichmannCover(voters);
}
