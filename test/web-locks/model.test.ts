import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { testConformance } from "./conformance.js";
import { runProgram } from "./interpreter.js";
import { Model } from "./model.js";
import { expectedLog, programs } from "./programs.js";

describe("the model conforms", () => testConformance(() => new Model().client()));

test("random programs reach every kind of event, and end with nothing held", async () => {
  const kinds = new Set();
  for (const program of fc.sample(programs(), { seed: 1, numRuns: 50 })) {
    const log = await expectedLog(program);
    expect(log.at(-1).state).toEqual({ held: [], pending: [] });
    for (const event of log.flatMap(({ events }) => events))
      kinds.add(event.replace(/^request \d+ | \d+$| [ab] in.*/g, ""));
  }
  expect([...kinds].sort()).toEqual([
    "gets exclusive",
    "gets null",
    "gets shared",
    "rejects with AbortError",
    "rejects with NotSupportedError",
    "rejects with error",
    "rejects with reason",
    "resolves with value",
  ]);
});

test.each(["always", "sparse"])(
  "the expected log alone paces a slow manager (snapshots: %s)",
  async (snapshots) => {
    class Slow extends Model {
      enqueue(steps) {
        super.enqueue(() => super.enqueue(() => super.enqueue(steps)));
      }
    }
    const model = new Slow();
    const managers = [model.client(), model.client(), model.client()];
    const property = fc.asyncProperty(programs(), async (program) => {
      const expected = await expectedLog(program, { snapshots });
      expect(await runProgram(program, managers, { expected, snapshots })).toEqual(expected);
    });
    await fc.assert(property, { seed: 2, numRuns: 50 });
  },
);
