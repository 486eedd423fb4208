// A node:cluster server with a lock for each account, so that no deposit overwrites another.
//   curl -X POST 'localhost:3000/deposit?account=alice&amount=5'
import cluster from "node:cluster";
import { mkdirSync } from "node:fs";
import { readFile, rename, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { local } from "quorlock";

const { PORT = 3000, WORKERS = 4, ACCOUNTS_DIR = "accounts" } = process.env;

async function readBalance(file) {
  try {
    return Number(await readFile(file, "utf8"));
  } catch (error) {
    if (error.code === "ENOENT") return 0;
    throw error;
  }
}

function deposit(locks, account, amount) {
  return locks.request(`account:${account}`, { timeoutMs: 20_000 }, async (lock) => {
    const file = join(ACCOUNTS_DIR, account);
    const balance = (await readBalance(file)) + amount;
    const draft = `${file}.${process.pid}`;
    await writeFile(draft, `${balance}\n`);
    // This narrows the gap that a frozen process leaves. To close it, fence the write: see fenced-write.js.
    if (!lock.held) throw lock.signal.reason;
    await rename(draft, file);
    return balance;
  });
}

async function answer(locks, { method, url }) {
  const { pathname, searchParams } = new URL(url, "http://localhost");
  const account = searchParams.get("account") ?? "";
  const amount = searchParams.get("amount") ?? "";
  if (
    method !== "POST" ||
    pathname !== "/deposit" ||
    !/^[a-z]{1,32}$/.test(account) ||
    !/^\d{1,9}$/.test(amount)
  )
    return [400, { error: "Use POST /deposit?account=alice&amount=5." }];
  return [200, { balance: await deposit(locks, account, Number(amount)), worker: cluster.worker.id }];
}

if (cluster.isPrimary) {
  mkdirSync(ACCOUNTS_DIR, { recursive: true });
  for (let count = 0; count < Number(WORKERS); count++) cluster.fork();
  cluster.on("listening", ({ id }, { port }) => console.log(`worker ${id} listens on port ${port}`));
  process.once("SIGTERM", () => cluster.disconnect());
} else {
  // One machine needs no cluster. For several, call connect() here, with the same `self` in every worker.
  const locks = local();
  createServer(async (request, response) => {
    const [status, body] = await answer(locks, request).catch((error) => [503, { error: error.message }]);
    response.writeHead(status, { "content-type": "application/json" }).end(`${JSON.stringify(body)}\n`);
  })
    .on("close", () => void locks.close())
    .listen(Number(PORT), "127.0.0.1");
}
