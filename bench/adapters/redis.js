import { once } from "node:events";
import Redis from "ioredis";

async function dial(ports, enableAutoPipelining) {
  const clients = ports.map((port) => new Redis({ host: "127.0.0.1", port, enableAutoPipelining }));
  await Promise.all(clients.map((client) => once(client, "ready")));
  return clients;
}

/**
 * Returns a function from a run to its connections. Tuned contenders batch their commands
 * where a process has many tasks; for a single task that would only add delay.
 */
export async function connectRedis({ ports, tuned }) {
  const plain = await dial(ports, false);
  const batching = tuned ? await dial(ports, true) : plain;
  return (run) => (run.tasks > 1 ? batching : plain);
}
