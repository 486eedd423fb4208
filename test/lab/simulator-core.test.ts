import { expect, test } from "vitest";
import { Channel, Clock, Random, Scheduler, SimProcess } from "../../src/lab.js";

/** A process that logs its inputs, and wakes once at the time that a command names. */
function logger(clockOptions) {
  const scheduler = new Scheduler();
  const log = [];
  const machine = {
    at: Infinity,
    command(at) {
      this.at = at;
    },
    receive: (_from, message) => log.push(message),
    deadline() {
      return this.at;
    },
    wake(host) {
      this.at = Infinity;
      log.push(`wake ${Math.round(host.now)}`);
    },
  };
  const process = new SimProcess(
    scheduler,
    { send() {}, emit() {}, hangUp() {} },
    new Clock(scheduler, clockOptions),
  );
  process.boot(machine);
  return { scheduler, process, log };
}

test("a seed fixes the numbers, and they are evenly spread", () => {
  const draw = (seed) => {
    const random = new Random(seed);
    return Array.from({ length: 10_000 }, () => random.below(10));
  };
  expect(draw(1)).toEqual(draw(1));
  expect(draw(1)).not.toEqual(draw(2));
  for (let digit = 0; digit < 10; digit++) {
    expect(Math.abs(draw(1).filter((value) => value === digit).length - 1000)).toBeLessThan(100);
  }
});

test("tasks run by time, and in order of scheduling within an instant", () => {
  const [scheduler, random, ran] = [new Scheduler(), new Random(1), []];
  const tasks = Array.from({ length: 2000 }, (_, order) => ({ atMs: random.below(50), order }));
  for (const task of tasks) scheduler.at(task.atMs, () => ran.push(task));
  scheduler.runUntil(50);
  expect(ran).toEqual(tasks.toSorted((a, b) => a.atMs - b.atMs));
});

test("a deadline is on the process's own clock, and may move either way", () => {
  const { scheduler, process, log } = logger({ rate: 1.1, offsetMs: 500 });
  process.command(900);
  process.command(555);
  process.command(610);
  scheduler.runUntil(99.9);
  expect(log).toEqual([]);
  scheduler.runUntil(100.1);
  expect(log).toEqual(["wake 610"]);
});

test.each([
  [false, ["a", "b", "wake 50"]],
  [true, ["wake 50", "a", "b"]],
])("a pause piles up inputs; wakeFirst: %s", (wakeFirst, expected) => {
  const { scheduler, process, log } = logger();
  process.command(10);
  process.pause();
  process.receive(0, "a");
  process.receive(0, "b");
  scheduler.runUntil(50);
  expect(log).toEqual([]);
  process.resume({ wakeFirst });
  scheduler.runUntil(60);
  expect(log).toEqual(expected);
});

test("a suspend stops the monotonic clock but not the wall clock, which alone can step", () => {
  const { scheduler, process, log } = logger();
  process.command(10);
  process.pause();
  process.clock.stop();
  scheduler.runUntil(1000);
  process.clock.restart();
  process.resume();
  process.clock.stepWall(-1);
  expect([process.host.now, process.host.wallUs]).toEqual([0, 999_000]);
  scheduler.runUntil(1010);
  expect(log).toEqual(["wake 10"]);
});

test("a crashed process hears nothing", () => {
  const { scheduler, process, log } = logger();
  process.command(10);
  process.crash();
  process.receive(0, "a");
  scheduler.runUntil(50);
  expect(log).toEqual([]);
});

test("a channel keeps order only under FIFO, holds items while blocked, and loses them when cleared", () => {
  const scheduler = new Scheduler();
  const open = (fifo) => {
    const [delays, got] = [[3, 1, 2], []];
    const channel = new Channel(scheduler, {
      fifo,
      delayMs: () => delays.shift(),
      deliver: (item) => got.push(item),
    });
    for (const item of "abc") channel.send(item);
    return { channel, got };
  };
  const [ordered, unordered, blocked, cleared] = [open(true), open(false), open(true), open(true)];
  blocked.channel.block();
  cleared.channel.clear();
  scheduler.runUntil(10);
  expect([ordered, unordered, blocked, cleared].map(({ got }) => got.join(""))).toEqual([
    "abc",
    "bca",
    "",
    "",
  ]);
  blocked.channel.unblock();
  expect(blocked.got.join("")).toBe("abc");
});
