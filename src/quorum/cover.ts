/** Whether every residue is a difference of two members, which is when any two rotations meet. */
export function isDifferenceCover(base: readonly number[], modulus: number): boolean {
  const covered = new Uint8Array(modulus);
  for (const a of base) for (const b of base) covered[a >= b ? a - b : a - b + modulus] = 1;
  return !covered.includes(0);
}

export function rotate(base: readonly number[], by: number, modulus: number): number[] {
  return base.map((offset) => (offset + by) % modulus);
}
