import { expect, test } from "vitest";
import { L, stage } from "./stage.js";

const TRY = { kind: "try" };
const STEAL = { kind: "steal" };
const SHARED = { mode: "shared" };

test("three tickets that each have one vote of a ring do not deadlock, and enter in rank order", () => {
  const { a, b, c, v0, v1, v2, network, asks, enters, run } = stage({ a: 0, b: 1, c: 2 });
  for (const [from, to] of [
    [a, v1],
    [b, v2],
    [c, v0],
  ])
    network.route(from, to).lagMs = 5;
  const calls = [a, b, c].map((computer) => {
    run(0.1);
    return asks(computer);
  });
  for (const call of calls) enters(call, 40).leave();
});

test("readers behind a writer hold together, and a later writer is not starved by more of them", () => {
  const { a, b, c, holds, asks, enters, run } = stage({ a: 0, b: 1, c: 2 });
  const first = holds(a);
  const readers = [a, b, c].map((computer) => asks(computer, "x", SHARED));
  run(10);
  first.leave();
  for (const reader of readers) enters(reader);
  const writer = asks(a);
  run(10);
  const late = asks(b, "x", SHARED);
  run(10);
  for (const reader of readers) reader.leave();
  enters(writer);
  expect(late.state).toBe("waiting");
});

test("a process does not serve its own later callers ahead of another's earlier one", () => {
  const { a, b, holds, asks, enters, run } = stage({ a: 0, b: 1 });
  const first = holds(a);
  const other = asks(b);
  run(10);
  const own = asks(a);
  first.leave();
  enters(other);
  expect(own.state).toBe("waiting");
});

test("of five simultaneous tries at a free lock, exactly one wins", () => {
  const { a, b, c, d, e, asks, run } = stage({ a: 0, b: 1, c: 2, d: 3, e: 4 }, { voters: 5, jitter: 0.9 });
  for (let round = 0; round < 500; round++) {
    const calls = [a, b, c, d, e].map((computer) => asks(computer, "x", TRY));
    run(40);
    expect(calls.map(({ state }) => state).sort()).toEqual(["busy", "busy", "busy", "busy", "inside"]);
    for (const call of calls) call.leave();
    run(15);
  }
});

test("a caller behind a try of its own process keeps its place when the try is refused", () => {
  const { a, b, holds, asks, enters, untilSent } = stage({ a: 0, b: 1 });
  const held = holds(a);
  asks(b, "x", TRY);
  const behind = asks(b);
  untilSent({ type: "refused" });
  held.leave();
  const later = asks(a);
  enters(behind);
  expect(later.state).toBe("waiting");
});

test("a try that is about to be refused does not make another try fail", () => {
  const { a, b, c, v1, network, holds, asks, enters, run } = stage({ a: 0, b: 1, c: 2 });
  holds(a, "x", SHARED);
  network.route(b, v1).lagMs = 10;
  const writer = asks(b, "x", TRY);
  run(2);
  enters(asks(c, "x", { ...TRY, ...SHARED }), 30);
  expect(writer.state).toBe("busy");
});

test("without a quorum a try is not refused", () => {
  const { a, v0, v1, asks, enters, run } = stage({ a: 0 });
  v0.crash();
  v1.crash();
  const call = asks(a, "x", TRY);
  run(3 * L);
  expect(call.state).toBe("waiting");
  v1.start();
  enters(call, 1.1 * L);
});

test("a probe meets a retained lock, which is given up: the try wins", () => {
  const { a, b, holds, sent } = stage({ a: 0, b: 1 });
  for (let use = 0; use < 3; use++) holds(a).leave();
  expect(a.client.machine.tickets.byNumber.size).toBe(1);
  holds(b, "x", TRY, 4.5);
  expect(sent({ type: "probe", to: a })).toHaveLength(1);
  expect(sent({ type: "busy" })).toEqual([]);
});

test("two steals cross: the owner loses, and the thief that asked last ends up with the lock", () => {
  const { a, b, c, v1, v0, network, holds, asks, run } = stage({ a: 0, b: 1, c: 2 });
  const owner = holds(a);
  network.route(b, v1).lagMs = 3;
  network.route(c, v0).lagMs = 3;
  const first = asks(b, "x", STEAL);
  run(0.1);
  const second = asks(c, "x", STEAL);
  run(100);
  expect([owner.state, first.state, second.state]).toEqual(["stolen", "stolen", "inside"]);
});

test("stealing from a dead owner waits for its lease", () => {
  const { a, b, holds } = stage({ a: 0, b: 1 });
  const owner = holds(a);
  a.pause();
  const thief = holds(b, "x", STEAL, L + 250);
  expect(thief.enteredAt - owner.enteredAt).toBeGreaterThan(0.8 * L);
});

test("a grant for an old ticket arrives during the next", () => {
  const { a, b, v0, v1, network, holds, asks, enters, run } = stage({ a: 0, b: 0 });
  for (const voter of [v0, v1]) network.route(voter, a).lagMs = 20;
  const old = asks(a);
  run(2);
  old.leave();
  const held = holds(b);
  const next = asks(a);
  run(50);
  expect(next.state).toBe("waiting");
  held.leave();
  enters(next, 30);
});

test("three voters do not admit three holders of a semaphore for two", () => {
  const { a, b, c, asks, enters, run } = stage({ a: 0, b: 1, c: 2 });
  const calls = [a, b, c].map((computer) => asks(computer, "x", { limit: 2 }));
  run(100);
  expect(calls.map(({ state }) => state)).toEqual(["inside", "inside", "waiting"]);
  calls[0].leave();
  enters(calls[2]);
});

test("a semaphore's waiter does not wait on the word of a dead voter that the seats are taken", () => {
  const { a, b, v0, holds, asks, enters, run } = stage({ a: 0, b: 0 });
  const holders = [holds(a, "x", { limit: 2 }), holds(a, "x", { limit: 2 })];
  const waiter = asks(b, "x", { limit: 2 });
  run(10);
  v0.pause();
  holders[0].leave();
  enters(waiter, 500);
});

test("a waiter that loses its quorum gives its votes back", () => {
  const { a, b, v1, v2, cluster, asks, holds } = stage({ a: 0, b: 2 });
  cluster.isolate(a, [v1, v2]);
  const stuck = asks(a);
  cluster.run(10);
  holds(b, "x", {}, 500);
  expect(stuck.state).toBe("waiting");
});

test("a lapsed caller holds up the name in its own process until it has left", () => {
  const { a, cluster, holds, asks, enters, run } = stage({ a: 0 });
  const held = holds(a);
  const next = asks(a);
  const mend = cluster.isolate(a);
  run(L);
  mend();
  run(L);
  expect([held.state, next.state]).toEqual(["lapsed", "waiting"]);
  held.leave();
  enters(next);
});

test("a cut-off holder is told first, also when its clock is slow and the voters' are fast", () => {
  const fast = { rate: 1.047 };
  const clocks = { a: { rate: 0.953 }, v0: fast, v1: fast, v2: fast };
  const { a, b, cluster, holds, untilSent, run } = stage({ a: 0, b: 1 }, { clocks });
  const held = holds(a);
  untilSent({ type: "pong", to: a });
  run(2);
  cluster.isolate(a);
  const next = holds(b, "x", {}, L + 250);
  expect(held.state).toBe("lapsed");
  expect(held.endedAt).toBeLessThan(next.enteredAt);
});

test("a lease counts from when the ping left, however late its pong arrives", () => {
  const { a, b, v0, network, holds, untilSent, run } = stage({ a: 0, b: 0 }, { voters: 1 });
  const held = holds(a);
  untilSent({ type: "pong", to: a });
  network.cut(a, v0);
  const mend = network.cut(v0, a);
  run(0.3 * L);
  mend();
  holds(b, "x", {}, L);
  expect(held.state).toBe("lapsed");
});
