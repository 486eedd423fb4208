import { expect } from "vitest";

/** For `Replica.run`: takes "job" again and again in `tasks` loops, until told to stop. */
export async function takeTurns(
  { locks, say, now, sleep, told },
  { tasks = 1, holdMs = 10, options = {} } = {},
) {
  let isOver = false;
  told("stop").then(() => {
    isOver = true;
  });
  const loop = async () => {
    while (!isOver) {
      const askedAt = now();
      await locks.request("job", options, async ({ name, mode, token }) => {
        const from = now();
        await sleep(holdMs);
        say("turn", {
          node: process.pid,
          name,
          mode,
          token,
          limit: options.limit ?? 1,
          askedAt,
          from,
          to: now(),
        });
      });
    }
  };
  await Promise.all(Array.from({ length: tasks }, loop));
}

/** Resolves when each replica has had `count` more turns. */
export function moreTurns(replicas, count) {
  return Promise.all(
    replicas.map((replica) => {
      let left = replica.all("turn").length + count;
      return replica.said("turn", () => --left === 0);
    }),
  );
}

/** Stops the loops, of which none may have failed, and gives their turns. */
export async function stopTurns(replicas, running) {
  for (const replica of replicas) replica.tell("stop");
  await Promise.all(running);
  const turns = replicas.flatMap((replica) => replica.all("turn"));
  expect(turns.length).toBeGreaterThan(0);
  return turns;
}
