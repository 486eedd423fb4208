// Every connection, also between etcd's members and between replicas that vote, goes through the proxy.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { nowMs } from "../harness/clock.js";
import { duration, figure, spread } from "../harness/format.js";
import { measureRounds, warmUpTeams } from "../harness/measure.js";
import { freePort, startWorker } from "../harness/processes.js";
import { serverPool } from "../harness/servers.js";
import { median } from "../harness/statistics.js";
import { startTeams } from "../harness/teams.js";
import { WORKLOADS } from "../harness/workloads.js";

const ECHOES = 40;

async function echoRoundTripMs(route) {
  const port = await freePort();
  const server = createServer({ noDelay: true }, (socket) => socket.pipe(socket));
  await once(server.listen(port, "127.0.0.1"), "listening");
  const socket = connect({ host: "127.0.0.1", port: await route(port), noDelay: true });
  const samplesMs = [];
  while (samplesMs.length < ECHOES) {
    const sentMs = nowMs();
    socket.write("?");
    await once(socket, "data");
    samplesMs.push(nowMs() - sentMs);
  }
  socket.end();
  server.close();
  return median(samplesMs);
}

function print({ addedMs, roundTripMs, results }, report) {
  const find = (contender, workload) =>
    results.find((row) => row.contender === contender && row.workload === workload);
  const inRoundTrips = (ms) => figure(ms / roundTripMs);
  const rows = results
    .filter(({ workload }) => workload === "fresh")
    .map((fresh) => [fresh, find(fresh.contender, "hot")])
    .filter(([, hot]) => hot)
    .map(([fresh, hot]) => [
      fresh.contender,
      figure(fresh.rate),
      spread(fresh),
      inRoundTrips(fresh.p50Ms),
      figure(hot.rate),
      spread(hot),
      inRoundTrips(hot.handOffGapMs),
    ]);
  report.table(
    `${addedMs} ms added to each round trip`,
    [
      "Lock",
      "fresh, cycles/s",
      "Spread",
      "Round trips to acquire",
      "hot, hand-offs/s",
      "Spread",
      "Round trips to hand off",
    ],
    rows,
    {
      note: `An echo through the proxy takes ${duration(roundTripMs)}; round trips are medians in that unit.`,
    },
  );
}

export async function measureDelays(delaysMs, options, report) {
  const proxy = startWorker("proxy");
  const route = async (targetPort) => {
    const port = await freePort();
    await proxy.call("forward", { port, targetPort });
    return port;
  };
  const context = { servers: serverPool(route), profileFolder: options.profileFolder };
  const teams = await startTeams(options.contenders, context, report);
  await warmUpTeams(teams, options, report);
  const pairs = [WORKLOADS.fresh, WORKLOADS.hot].flatMap((workload) =>
    teams.map((team) => ({ team, workload })),
  );
  const delays = [];
  for (const addedMs of delaysMs) {
    await proxy.call("setRoundTripMs", addedMs);
    const roundTripMs = await echoRoundTripMs(route);
    delays.push({ addedMs, roundTripMs, results: await measureRounds(pairs, options, report) });
    print(delays.at(-1), report);
  }
  return delays;
}
