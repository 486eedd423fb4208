// Each case inflicts one fault on a fresh cluster, and gives the time that it cost and whether holds were kept.
import { setTimeout as sleep } from "node:timers/promises";
import { campaign } from "../../test/support/campaign.js";
import { untilWaiting } from "../../test/support/fleet.js";
import { now } from "../../test/support/replica.js";

export const LEASE_MS = 5000;
const ALL = [0, 1, 2];

/** Takes a new name every millisecond, so that each needs a quorum. Gives the longest gap after "measure". */
async function probeService({ locks, now, sleep, told, say }) {
  let [isOver, longestMs, lastAt] = [false, 0, now()];
  told("measure").then(() => {
    longestMs = 0;
    say("measuring");
  });
  told("stop").then(() => {
    isOver = true;
  });
  for (let count = 0; !isOver; count++) {
    await locks.request(`probe ${count}`, () => {});
    longestMs = Math.max(longestMs, now() - lastAt);
    lastAt = now();
    if (count === 300) say("warm");
    await sleep(1);
  }
  return longestMs;
}

/** Whether a hold with a rival waiting is still alone and valid after `disturb`. */
async function isKeptThrough(holder, rival, disturb) {
  const hold = holder.hold("job");
  await hold.entered;
  const next = rival.hold("job");
  await untilWaiting(rival, "job", 1);
  await disturb();
  const released = await hold.release().catch(() => undefined);
  return released !== undefined && (await next.entered).at > released.at;
}

/** The fault hits a voter that the client uses for its hold and for new locks. */
const voterFault = (inflict) => async (fleet) => {
  const [client, rival] = await fleet.clients(2);
  const probing = client.run(probeService);
  await client.said("warm");
  const isKept = await isKeptThrough(client, rival, async () => {
    const voter = await fleet.busiestVoter();
    client.tell("measure");
    await client.said("measuring");
    await inflict(fleet, voter);
    await sleep(1.1 * LEASE_MS);
    client.tell("stop");
  });
  return { ms: await probing, isKept };
};

/** `end` ends the holder, and gives the time at which it did. */
const holderFault = (end) => async (fleet) => {
  const [holder, rival] = fleet.hosts;
  const hold = holder.hold("job");
  await hold.entered;
  const next = rival.hold("job");
  await untilWaiting(rival, "job", 1);
  // Anywhere between two pings.
  await sleep(200 + (Math.random() * LEASE_MS) / 10);
  const at = await end(holder, hold);
  return { ms: (await next.entered).at - at };
};

const leaderFault = (end) => async (fleet) => {
  const [leader, successor] = fleet.hosts;
  leader.run(campaign);
  await leader.said("leading");
  successor.run(campaign);
  await untilWaiting(successor, "leader", 1);
  await sleep(200 + (Math.random() * LEASE_MS) / 10);
  const at = now();
  end(leader);
  return { ms: (await successor.said("leading")).at - at };
};

const timed = (action) => (holder, hold) => {
  const at = now();
  action(holder, hold);
  return at;
};

/** Unlike `fleet.restart`, this includes the start of Node. */
async function restartCold(fleet, indexes, { clean = false, keepState = true }) {
  await Promise.all(indexes.map((index) => fleet.hosts[index][clean ? "stop" : "kill"]()));
  if (!keepState) for (const index of indexes) fleet.wipe(index);
  await Promise.all(indexes.map(async (index) => fleet.host(index, await fleet.spawn())));
  await fleet.voting(indexes);
}

/** Gives the longest time from a stop until the voters vote again. */
const restarts = (groups, how) => async (fleet) => {
  let ms = 0;
  const isKept = await isKeptThrough(...(await fleet.clients(2)), async () => {
    let stoppedAt;
    for (const indexes of groups) {
      stoppedAt = now();
      await restartCold(fleet, indexes, how);
      ms = Math.max(ms, now() - stoppedAt);
    }
    await sleep(Math.max(0, stoppedAt + LEASE_MS - now()));
  });
  return { ms, isKept };
};

const ONE_BY_ONE = ALL.map((index) => [index]);
const inReplicas = { embedded: true };

/** Timed to the millisecond, so they run one at a time. */
export const PAUSES = [
  ["Voter killed: longest pause", 50, {}, voterFault((fleet, voter) => fleet.hosts[voter].kill())],
  ["Voter frozen: longest pause", 500, {}, voterFault((fleet, voter) => fleet.hosts[voter].freeze())],
  [
    "Voter cut off: longest pause",
    500,
    { proxied: true },
    voterFault((fleet, voter) => fleet.proxies[voter].cut()),
  ],
  ["Holder killed: next enters", LEASE_MS + 250, inReplicas, holderFault(timed((holder) => holder.kill()))],
  [
    "Holder ends normally: next enters",
    50,
    inReplicas,
    holderFault(timed((holder, hold) => [holder.letExit(), hold.release()])),
  ],
  [
    "Holder calls process.exit(): next enters",
    50,
    inReplicas,
    holderFault(timed((holder) => holder.run(() => process.exit()))),
  ],
  ["Leader killed: successor runs", LEASE_MS + 250, inReplicas, leaderFault((leader) => leader.kill())],
  ["Leader resigns: successor runs", 50, inReplicas, leaderFault((leader) => leader.tell("resign"))],
];

/** A slow start would count against these, so they run one at a time too. */
export const QUICK_RESTARTS = [
  ["All restart, clean: voting again", LEASE_MS, {}, restarts([ALL], { clean: true })],
  ["All restart, killed: voting again", undefined, {}, restarts([ALL], {})],
  ["All restart, killed, no files: voting again", undefined, {}, restarts([ALL], { keepState: false })],
  ["Rolling restart, clean: voting again", LEASE_MS, {}, restarts(ONE_BY_ONE, { clean: true })],
];

/** Mostly waiting, so they run side by side. */
export const SLOW_RESTARTS = [
  ["Rolling restart, killed: voting again", undefined, {}, restarts(ONE_BY_ONE, {})],
  [
    "Rolling restart, killed, no files: voting again",
    undefined,
    {},
    restarts(ONE_BY_ONE, { keepState: false }),
  ],
];
