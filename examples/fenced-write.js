// A holder can lose its lock just after checking it. PostgreSQL then refuses its write, by its token.
import pg from "pg";
import { connect } from "quorlock";
import { clusterOptions } from "./cluster-options.js";

const database = new pg.Client(process.env.DATABASE_URL);
await database.connect();
// A temporary table, so that the example leaves nothing in your database.
await database.query("CREATE TEMPORARY TABLE accounts (id text PRIMARY KEY, balance int, fence bigint)");
await database.query("INSERT INTO accounts VALUES ('alice', 100, 0)");

async function fenced(query, values) {
  const { rows } = await database.query(query, values);
  if (rows.length === 0) throw new Error("the token is stale");
  return rows[0].balance;
}

/** The read raises the fence too. Otherwise an earlier holder could still write between it and our write. */
const readBalance = (id, { token }) =>
  fenced("UPDATE accounts SET fence = $2 WHERE id = $1 AND fence <= $2 RETURNING balance", [id, token]);

const writeBalance = (id, { token }, balance) =>
  fenced("UPDATE accounts SET balance = $3 WHERE id = $1 AND fence = $2 RETURNING balance", [
    id,
    token,
    balance,
  ]);

const report = (who, write) =>
  write.then(
    (balance) => console.log(`${who} holder wrote ${balance}`),
    (error) => console.log(`${who} holder was refused: ${error.message}`),
  );

// Two managers play two replicas. A steal stands in for a pause that outlasts the first one's lease.
const first = connect(clusterOptions);
const second = connect(clusterOptions);

const stale = await first.acquire("example:alice");
const staleBalance = await readBalance("alice", stale);

await second.request("example:alice", { steal: true }, async (lock) => {
  const balance = await readBalance("alice", lock);
  await report("first", writeBalance("alice", stale, staleBalance - 70));
  await report("second", writeBalance("alice", lock, balance - 50));
});

const { rows } = await database.query("SELECT balance FROM accounts");
console.log(`balance: ${rows[0].balance}`);

await stale.release();
await Promise.all([first.close(), second.close(), database.end()]);
