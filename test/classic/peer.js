// One member of a group in a process of its own. The test calls `actions` over IPC.
import { appendFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { join } from "quorlock/classic";

let group;

const actions = {
  async join(options) {
    await group?.close();
    group = join(options);
    await group.ready();
  },
  ready: () => group.ready(),
  close: () => group.close(),
  /** Appends are atomic, so the file shows the order of all processes' entries and exits. */
  async take(name, times, journal) {
    const note = (type) => appendFileSync(journal, `${type} ${group.peers.indexOf(group.self)}\n`);
    for (let entry = 0; entry < times; entry++) {
      await group.request(name, async () => {
        note("enter");
        await setTimeout(1);
        note("exit");
      });
    }
  },
  /** Answers once inside, and stays there. */
  hold: (name) =>
    new Promise((resolve, reject) => {
      group.request(name, () => new Promise(() => resolve())).catch(reject);
    }),
  follows: (expected) =>
    new Promise((resolve) => {
      const review = () => group.leader === expected && resolve(group.peers.indexOf(expected));
      group.on("leader", review);
      review();
    }),
};

process.on("message", async ({ id, action, args }) => {
  try {
    process.send({ id, value: await actions[action](...args) });
  } catch ({ code, message }) {
    process.send({ id, error: { code, message } });
  }
});
process.on("disconnect", () => process.exit());
