import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { cyclicBase, quorumSystem } from "../../src/quorum/index.js";
import { range, subsets } from "./sets.js";

const sorted = (voters) => [...voters].sort((a, b) => a - b);

/** Every quorum, written out from the definition. */
function allQuorums(voters, kind) {
  if (kind === "majority" || voters <= 5) return subsets(voters, Math.floor(voters / 2) + 1);
  return range(voters).map((owner) => sorted(cyclicBase(voters).map((offset) => (owner + offset) % voters)));
}

const situations = fc
  .oneof(
    fc.tuple(fc.integer({ min: 1, max: 9 }), fc.constantFrom("majority", "cyclic")),
    fc.tuple(fc.integer({ min: 6, max: 100 }), fc.constant("cyclic")),
  )
  .chain(([voters, kind]) =>
    fc.record({
      voters: fc.constant(voters),
      kind: fc.constant(kind),
      home: fc.nat(voters - 1),
      some: fc.shuffledSubarray(range(voters)),
      down: fc.shuffledSubarray(range(voters), { maxLength: Math.ceil(voters / 2) }),
    }),
  );

describe("against the definition", () => {
  test("within finds a quorum exactly when the members contain one", () => {
    const property = fc.property(situations, ({ voters, kind, some }) => {
      const contained = allQuorums(voters, kind).filter((quorum) =>
        quorum.every((voter) => some.includes(voter)),
      );
      const found = quorumSystem(voters, kind).within(some);
      if (contained.length === 0) expect(found).toBeUndefined();
      else expect(contained).toContainEqual(sorted(found));
    });
    fc.assert(property, { seed: 1, numRuns: 1500 });
  });

  test("choose asks the fewest new voters, then prefers home's quorum, then one with home", () => {
    const property = fc.property(situations, ({ voters, kind, home, some, down }) => {
      const system = quorumSystem(voters, kind);
      const usable = (voter) => !down.includes(voter);
      const ownQuorum = sorted(system.quorumOf(home)).join();
      const cost = (quorum) =>
        4 * quorum.filter((voter) => !some.includes(voter)).length +
        (quorum.includes(home) ? 0 : 2) +
        (quorum.join() === ownQuorum ? 0 : 1);
      const candidates = allQuorums(voters, kind).filter((quorum) => quorum.every(usable));
      const least = Math.min(...candidates.map(cost));
      const chosen = system.choose(usable, some, home);
      if (candidates.length === 0) expect(chosen).toBeUndefined();
      else expect(candidates.filter((quorum) => cost(quorum) === least)).toContainEqual(sorted(chosen));
    });
    fc.assert(property, { seed: 2, numRuns: 1500 });
  });
});

test.each([3, 7, 100])("within hands back members that are themselves a quorum of %i voters", (voters) => {
  const system = quorumSystem(voters, "cyclic");
  const members = system.quorumOf(2).reverse();
  expect(system.within(members)).toBe(members);
});

test("two systems share an id exactly when they have the same quorums", () => {
  const systems = range(9).flatMap((index) =>
    ["cyclic", "majority"].map((kind) => ({
      id: quorumSystem(index + 1, kind).id,
      quorums: JSON.stringify(allQuorums(index + 1, kind)),
    })),
  );
  for (const a of systems) for (const b of systems) expect(a.id === b.id).toBe(a.quorums === b.quorums);
});

test.each([0, -1, 1.5, 10_001, Number.NaN])("%d voters are refused", (voters) => {
  expect(() => quorumSystem(voters, "majority")).toThrow(/from 1 to 10000/);
  expect(() => cyclicBase(voters)).toThrow(/from 1 to 10000/);
});

test("an unknown kind is refused", () => {
  expect(() => quorumSystem(3, "grid")).toThrow(/"cyclic" or "majority", not "grid"/);
});
