import { expect, test } from "vitest";
import { happenedBefore, LamportClock, precedes, VectorClock } from "../../src/machine/clocks.js";

test("a Lamport clock moves past both itself and the message", () => {
  const clock = new LamportClock();
  expect([clock.tick(), clock.receive(5), clock.receive(2), clock.tick()]).toEqual([1, 6, 7, 8]);
});

test("equal stamps are ordered by process", () => {
  expect(precedes({ stamp: 1, id: 9 }, { stamp: 2, id: 0 })).toBe(true);
  expect(precedes({ stamp: 2, id: 0 }, { stamp: 2, id: 1 })).toBe(true);
  expect(precedes({ stamp: 2, id: 1 }, { stamp: 2, id: 1 })).toBe(false);
});

test("vector clocks tell cause from concurrency", () => {
  const [first, second] = [new VectorClock(0, 2), new VectorClock(1, 2)];
  const [sent, unrelated] = [first.tick(), second.tick()];
  const received = second.receive(sent);
  expect(received).toEqual([1, 2]);
  expect(happenedBefore(sent, received)).toBe(true);
  expect(happenedBefore(sent, unrelated) || happenedBefore(unrelated, sent)).toBe(false);
  expect(happenedBefore(sent, sent)).toBe(false);
});
