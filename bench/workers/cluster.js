// A whole cluster in one process, for counting messages. They still cross real sockets.
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { connect, serve } from "../../dist/index.js";
import { nowMs } from "../harness/clock.js";
import { sum } from "../harness/statistics.js";

/** A multiple of the time between pings. */
const IDLE_SAMPLE_MS = 1000;
/** Releases are not acknowledged, so the last ones get this long to arrive. */
const SETTLE_MS = 50;
let cluster;
let voters;

export async function open({ addresses, majority, folder }) {
  cluster = { voters: addresses, insecure: true, ...(majority && { quorums: "majority" }) };
  voters = addresses.map((self, index) => serve({ ...cluster, self, stateDir: `${folder}/${index}` }));
  await Promise.all(voters.map((voter) => voter.ready()));
}

/** The messages that each voter sent and received during `work`. */
async function traffic(work) {
  const read = () =>
    voters.map((voter) => voter.stats()).map((stats) => stats.messagesSent + stats.messagesReceived);
  const [before, startedMs] = [read(), nowMs()];
  await work();
  return { counts: read().map((count, index) => count - before[index]), elapsedMs: nowMs() - startedMs };
}

export async function count({ requesters, freeLocks, contendedLocks }) {
  const managers = Array.from({ length: requesters }, () => connect(cluster));
  await Promise.all(managers.map((manager) => manager.ready()));
  // `ready` needs only a quorum; the other connections open meanwhile.
  await sleep(IDLE_SAMPLE_MS / 2);
  const idle = await traffic(() => sleep(IDLE_SAMPLE_MS));

  async function perLock(locksEach, nameOf) {
    const take = async (manager, requester) => {
      for (let turn = 0; turn < locksEach; turn++)
        await manager.request(nameOf(requester, turn), () => nextTurn());
    };
    const { counts, elapsedMs } = await traffic(() =>
      Promise.all(managers.map(take)).then(() => sleep(SETTLE_MS)),
    );
    const pingsOf = (voter) => (idle.counts[voter] * elapsedMs) / idle.elapsedMs;
    return counts.map((messages, voter) => (messages - pingsOf(voter)) / (locksEach * requesters));
  }
  const free = await perLock(freeLocks, (requester, turn) => `${requester}-${turn}`);
  const contended = await perLock(contendedLocks, () => "contended");
  return {
    freeMessages: sum(free),
    contendedMessages: sum(contended),
    meanVoterMessages: sum(free) / voters.length,
    busiestVoterMessages: Math.max(...free),
    idleMessagesPerSecond: ((sum(idle.counts) / idle.elapsedMs) * 1000) / requesters,
  };
}
