import { describe, expect, test } from "vitest";
import { REINFORCING } from "../../src/protocol/rank.js";
import { L, stage } from "./stage.js";

test("a killed voter costs no hold, and service goes on at once", () => {
  const { a, b, v0, holds, run } = stage({ a: 0, b: 2 });
  const held = holds(a);
  v0.crash();
  holds(b, "y");
  run(3 * L);
  expect(held.state).toBe("inside");
});

test("a frozen voter costs no hold, and service goes on within 500 ms", () => {
  const { a, b, v0, holds, run } = stage({ a: 0, b: 2 });
  const held = holds(a);
  v0.pause();
  holds(b, "y", {}, 500);
  run(3 * L);
  expect(held.state).toBe("inside");
});

describe("the process that fails is a voter of the holder's quorum, and waits with the replacement vote", () => {
  function waitWithTheVoteOfV2() {
    const scene = stage({ a: 0, v1: 1 });
    const held = scene.holds(scene.a);
    const waiter = scene.asks(scene.v1);
    scene.run(10);
    expect(scene.sent({ type: "grant", from: scene.v2, to: scene.v1 })).toHaveLength(1);
    return { ...scene, held, waiter };
  }

  test("it dies: the holder gets that vote beside it", () => {
    const { v1, v2, a, held, run, sent } = waitWithTheVoteOfV2();
    v1.crash({ isSilent: true });
    run(3 * L);
    expect(sent({ type: "grant", from: v2, to: a })).toHaveLength(1);
    expect(held.state).toBe("inside");
  });

  test("it was only paused: it wakes with both votes, and still does not enter", () => {
    const { v1, a, cluster, held, waiter, run, enters, untilSent, v2 } = waitWithTheVoteOfV2();
    const resume = v1.pause();
    cluster.isolate(v1, [a]);
    untilSent({ type: "grant", from: v2, to: a });
    resume();
    run(3 * L);
    expect([held.state, waiter.state]).toEqual(["inside", "waiting"]);
    held.leave();
    enters(waiter);
  });
});

describe("a paused waiter is overridden at v2, and v1 then gives it the holder's expired vote", () => {
  function waitWithTheVoteOfV2() {
    const scene = stage({ a: 0, b: 1 });
    const held = scene.holds(scene.a);
    const waiter = scene.asks(scene.b);
    scene.untilSent({ type: "pong", to: scene.a });
    scene.run(2);
    return { ...scene, held, waiter };
  }

  test("it wakes before it hears of the override: its vote from v2 is valid, but not fresh", () => {
    const { a, b, v1, v2, cluster, network, held, waiter, run, untilSent } = waitWithTheVoteOfV2();
    cluster.isolate(a, [v1]);
    const mend = network.cut(a, v2);
    run(0.29 * L);
    const resume = b.pause();
    network.cut(v2, b);
    mend();
    untilSent({ type: "grant", from: v2, to: a });
    untilSent({ type: "grant", from: v1, to: b });
    run(2);
    resume();
    expect([held.state, waiter.state]).toEqual(["inside", "waiting"]);
  });

  test("it wakes in time to refresh that vote: it hears of the override first, and yields", () => {
    const { a, b, v1, v2, cluster, held, waiter, run, untilSent, sent } = waitWithTheVoteOfV2();
    const resume = b.pause();
    run(0.5 * L);
    cluster.isolate(a, [v1]);
    untilSent({ type: "grant", from: v2, to: a });
    resume();
    run(2 * L);
    expect(sent({ type: "grant", from: v1, to: b })).toHaveLength(1);
    expect([held.state, waiter.state]).toEqual(["inside", "waiting"]);
  });
});

test("a reinforcing vote that arrives just after the hold lapsed does not revive it", () => {
  const { a, v0, v2, cluster, network, holds, untilSent, run, sent } = stage({ a: 0 });
  const held = holds(a);
  cluster.isolate(a, [v0]);
  untilSent({ type: "request", to: v2, priority: REINFORCING });
  const lapsesInMs = a.client.machine.validUntil(held.ask.caller) - a.clock.now;
  // Its pongs from v2 stay valid, and it is frozen so that no timer notices the lapse first.
  const resume = a.pause();
  const mend = network.cut(v2, a);
  run(lapsesInMs + 1);
  expect(sent({ type: "grant", from: v2 })).toHaveLength(1);
  mend();
  resume();
  expect(held.state).toBe("lapsed");
});

test("a waiter whose voter dies before raising its range enters with the other votes", () => {
  const { a, b, v0, v1, network, holds, asks, enters, run, untilSent } = stage({ a: 1, b: 0 });
  // b's range at v0 is given 80 ms before a's token moves the floor of v1.
  const mend = network.cut(b, v1);
  const waiter = asks(b);
  run(80);
  holds(a).leave();
  run(5);
  mend();
  untilSent({ type: "raise", to: v0 });
  v0.pause();
  enters(waiter, 500);
});

describe("answers that keep coming, but too late to make a vote fresh", () => {
  test("a voter that slow is passed over, and used again once it is quick", () => {
    const { a, v0, network, holds, run } = stage({ a: 0 });
    network.route(v0, a).lagMs = 0.31 * L;
    run(2 * L);
    holds(a);
    expect(a.client.machine.voterStates()[0].state).toBe("silent");
    network.route(v0, a).lagMs = 0;
    run(L);
    expect(a.client.machine.voterStates()[0].state).toBe("voting");
  });

  test("a requester that slow does not sit on votes that it can never use", () => {
    const { a, b, v0, v1, v2, network, holds, asks, run } = stage({ a: 0, b: 1 });
    for (const voter of [v0, v1, v2]) network.route(voter, a).lagMs = 0.31 * L;
    run(2 * L);
    asks(a);
    run(10);
    holds(b);
  });

  test("one stall of the requester's own blames no voter", () => {
    const { a, untilSent, run } = stage({ a: 0 }, { delayMs: 10 });
    untilSent({ type: "ping" });
    const unblock = a.block();
    run(L / 2);
    unblock();
    expect(a.client.machine.hasQuorum).toBe(true);
  });
});
