export type QuorumTable = readonly (readonly number[])[];

/** For each voter, the numbers of the quorums that contain it. */
export function memberships(table: QuorumTable): number[][] {
  const quorumsOf = table.map((): number[] => []);
  for (const [owner, quorum] of table.entries()) for (const voter of quorum) quorumsOf[voter]?.push(owner);
  return quorumsOf;
}

/** The first two quorums with no voter in common. */
export function disjointPair(table: QuorumTable): [number, number] | undefined {
  if (table.every((quorum) => 2 * quorum.length > table.length)) return undefined;
  const metThrough = memberships(table);
  const lastMetBy = new Int32Array(table.length).fill(-1);
  for (const [owner, quorum] of table.entries()) {
    let met = 0;
    for (const voter of quorum) {
      for (const other of metThrough[voter] ?? []) {
        if (lastMetBy[other] !== owner) met++;
        lastMetBy[other] = owner;
      }
      if (met === table.length) break;
    }
    if (met < table.length) return [owner, lastMetBy.findIndex((by) => by !== owner)];
  }
  return undefined;
}
