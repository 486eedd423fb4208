// The peers' servers, on loopback and in temporary folders, each started at its first use.
import { dirname, join } from "node:path";
import { pathOf, unprivilegedOwnerOf } from "../../test/support/programs.js";
import { freePort, freePorts, launch, loopback, temporaryFolder } from "./processes.js";

export class MissingProgram extends Error {}

export function findProgram(name, debianPackage) {
  const path = pathOf(name);
  if (!path) throw new MissingProgram(`${name} is not installed (apt-get install ${debianPackage})`);
  return path;
}

async function startRedis(route) {
  const program = findProgram("redis-server", "redis-server");
  const port = await freePort();
  const args = ["--port", port, "--bind", "127.0.0.1", "--save", "", "--dir", temporaryFolder()];
  const { pid } = await launch(program, args, { ready: /Ready to accept/ });
  return { ports: [await route(port)], pids: [pid] };
}

async function startPostgres(route) {
  const program = findProgram("postgres", "postgresql");
  const folder = temporaryFolder();
  const options = {
    cwd: folder,
    env: { LC_ALL: "C" },
    stopSignal: "SIGQUIT",
    ...unprivilegedOwnerOf(folder),
  };
  const initArgs = ["-D", folder, "-U", "bench", "-A", "trust", "-E", "UTF8", "--no-sync"];
  await launch(join(dirname(program), "initdb"), initArgs, options);
  const port = await freePort();
  // Room for a connection for each task, and for 100,000 locks held at once.
  const settings = ["max_connections=300", "max_locks_per_transaction=512"].flatMap((line) => ["-c", line]);
  const args = ["-D", folder, "-h", "127.0.0.1", "-p", port, "-k", "", ...settings];
  const { pid } = await launch(program, args, { ...options, ready: /ready to accept connections/ });
  return { ports: [await route(port)], pids: [pid] };
}

async function startEtcd(route) {
  const program = findProgram("etcd", "etcd-server");
  const url = (port) => `http://${loopback(port)}`;
  const [clientPorts, peerPorts] = [await freePorts(3), await freePorts(3)];
  const ports = await Promise.all(clientPorts.map(route));
  const peerUrls = (await Promise.all(peerPorts.map(route))).map(url);
  const members = peerUrls.map((peerUrl, index) => {
    const args = [
      `--name=m${index}`,
      `--data-dir=${temporaryFolder()}`,
      `--listen-client-urls=${url(clientPorts[index])}`,
      `--advertise-client-urls=${url(ports[index])}`,
      `--listen-peer-urls=${url(peerPorts[index])}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=${peerUrls.map((other, member) => `m${member}=${other}`)}`,
    ];
    // The setting that etcd 3.4 asks for on arm64; it has no effect on x64.
    const env = { ETCD_UNSUPPORTED_ARCH: process.arch };
    return launch(program, args, { env, ready: /ready to serve client requests/ });
  });
  return { ports, pids: (await Promise.all(members)).map((member) => member.pid) };
}

/** `route` maps a server's port to the one that others dial, so that a proxy can stand between. */
export function serverPool(route = async (port) => port) {
  const started = new Map();
  const shared = (key, start) => {
    if (!started.has(key)) started.set(key, start(route));
    return started.get(key);
  };
  return {
    route,
    postgres: () => shared("postgres", startPostgres),
    etcd: () => shared("etcd", startEtcd),
    async redis(count) {
      const starting = Array.from({ length: count }, (_, index) => shared(`redis ${index}`, startRedis));
      const nodes = await Promise.all(starting);
      return { ports: nodes.flatMap((node) => node.ports), pids: nodes.flatMap((node) => node.pids) };
    },
  };
}
