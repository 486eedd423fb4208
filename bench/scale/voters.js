// Messages for each lock as the cluster grows, counted at the voters.
import { figure } from "../harness/format.js";
import { freePorts, loopback, startWorker, temporaryFolder } from "../harness/processes.js";

const SIZES = [3, 5, 7, 13, 21, 31, 57];
const LOAD = { requesters: 32, freeLocks: 50, contendedLocks: 8 };

async function startCluster(size, quorums) {
  const worker = startWorker("cluster");
  const addresses = (await freePorts(size)).map(loopback);
  await worker.call("open", { addresses, majority: quorums === "majority", folder: temporaryFolder() });
  return { size, quorums, worker };
}

export async function measureVoters(report) {
  report.progress(`starting clusters of ${SIZES.join(", ")} voters`);
  const clusters = await Promise.all(
    SIZES.flatMap((size) => ["cyclic", "majority"].map((quorums) => startCluster(size, quorums))),
  );
  const results = [];
  for (const { size, quorums, worker } of clusters) {
    results.push({ size, quorums, ...(await worker.call("count", LOAD)) });
    await worker.stop();
  }
  const columns = {
    "Messages, free lock": "freeMessages",
    "Contended lock": "contendedMessages",
    "At the mean voter": "meanVoterMessages",
    "At the busiest": "busiestVoterMessages",
    "Idle, a requester a second": "idleMessagesPerSecond",
  };
  report.table(
    "Messages for each lock",
    ["Quorums", "Voters", ...Object.keys(columns)],
    results.map((row) => [
      row.quorums,
      `${row.size}`,
      ...Object.values(columns).map((key) => figure(row[key])),
    ]),
    {
      note:
        `${LOAD.requesters} requesters that do not vote; contended, all want one name. The idle traffic ` +
        "is subtracted from the other columns, and a voter's load is for free locks.",
    },
  );
  return results;
}
