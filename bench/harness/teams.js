// A team is a contender at work: its servers and client processes.
import { resolve } from "node:path";
import { cpuUsOf, startWorker, temporaryFolder } from "./processes.js";
import { sum } from "./statistics.js";

export const CLIENTS = 4;

export const callAll = (workers, method, argument) =>
  Promise.all(workers.map((worker) => worker.call(method, argument)));

export async function startTeam(contender, { servers, profileFolder, size = CLIENTS }) {
  const home = temporaryFolder();
  const spawn = (module, role) =>
    startWorker(module, {
      env: { XDG_STATE_HOME: home, XDG_RUNTIME_DIR: home, TMPDIR: home },
      profileFolder: contender.ours && profileFolder && resolve(profileFolder, contender.id, role),
    });
  const { configOf, cluster, pids = [], workers = [] } = await contender.deploy({ servers, spawn });
  const openClient = async (index) => {
    const client = spawn("client", `client-${index}`);
    const startup = await client.call("open", { adapter: contender.adapter, config: configOf(index) });
    return { ...client, startup };
  };
  const last = openClient(size - 1);
  if (contender.lastOpensFirst) await last;
  const clients = await Promise.all([
    ...Array.from({ length: size - 1 }, (_, index) => openClient(index)),
    last,
  ]);
  return {
    ...contender,
    cluster,
    clients,
    /** One more client process, which never votes. The caller stops it. */
    openGuest: () => openClient(size),
    /** Counters since the start. The first `active` clients take locks; the others count as servers. */
    async usage(active) {
      const usages = await callAll([...clients, ...workers], "usage");
      const cpusUs = usages.map((usage) => usage.cpuUs);
      return {
        clientCpuUs: sum(cpusUs.slice(0, active)),
        serverCpuUs: sum(cpusUs.slice(active, contender.ours ? undefined : active)) + cpuUsOf(pids),
        messages: sum(usages.map((usage) => usage.messagesSent)),
      };
    },
  };
}

/** Starts all at once, so that the voters' first leases pass together. One that fails is named and left out. */
export async function startTeams(contenders, context, report) {
  report.progress(`starting ${contenders.map(({ id }) => id).join(", ")}`);
  const starting = contenders.map((contender) =>
    startTeam(contender, context).catch((error) => report.problem(contender.id, error)),
  );
  return (await Promise.all(starting)).filter(Boolean);
}
