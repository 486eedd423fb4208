import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { listFromPs, listProcesses } from "../../src/cli/run/processes.js";
import { local } from "../../src/index.js";
import { startCluster } from "../support/cluster.js";
import { localRoot } from "../support/local.js";
import { needs } from "../support/needs.js";
import {
  aliveAtHandOver,
  envOf,
  PIDS,
  queued,
  quorlock,
  STUBBORN,
  sharedCluster,
  stateOf,
  until,
} from "./support.js";

// The watchdog has a fifth of the lease to act in, which must outlast a stall of a busy machine.
const cluster = sharedCluster({ leaseMs: 8000 });

const runScript = (context, name, script, flags = [], env = cluster.env) =>
  quorlock(context, ["run", ...flags, name, "--", "sh", "-c", script], { env });

async function holdStubbornly(context, name, flags = [], env = cluster.env) {
  needs(context, "setsid");
  const run = runScript(context, name, STUBBORN, flags, env);
  const [, pids] = await run.printed(PIDS);
  expect(pids.split(" ").filter(stateOf)).toHaveLength(4);
  return { ...run, pids };
}

describe.runIf(process.platform === "linux").concurrent("nothing runs on without the lock", () => {
  test("run is killed, with its process group", async (context) => {
    const { child, pids } = await holdStubbornly(context, "killed");
    const alive = aliveAtHandOver(cluster.locks, "killed", pids);
    process.kill(-child.pid, "SIGKILL");
    expect(await alive).toEqual([]);
  });

  test("run is frozen, and learns of the loss when it resumes", async (context) => {
    const { child, pids, done } = await holdStubbornly(context, "frozen");
    child.kill("SIGSTOP");
    expect(await aliveAtHandOver(cluster.locks, "frozen", pids)).toEqual([]);
    child.kill("SIGCONT");
    expect(await done).toMatchObject({
      code: 75,
      stderr: expect.stringMatching(/"frozen" was lost.*has ended/),
    });
  });

  test("the lock is stolen", async (context) => {
    const { pids, done } = await holdStubbornly(context, "stolen");
    expect(await aliveAtHandOver(cluster.locks, "stolen", pids, { steal: true })).toEqual([]);
    expect(await done).toMatchObject({ code: 75, stderr: expect.stringContaining('"stolen" was stolen') });
  });

  test("the voters go away: SIGTERM comes first, then SIGKILL", async (context) => {
    const own = await startCluster({ leaseMs: 12_000, cleanUp: context.onTestFinished });
    const script = 'trap "echo term" TERM; echo $$; for i in $(seq 50); do sleep 1 & wait; done';
    const run = runScript(context, "cut", script, [], envOf(own));
    const [pid] = await run.printed(/\d+/);
    await Promise.all(own.servers.map((voter) => voter.close()));
    expect(await run.done).toMatchObject({ code: 75, stdout: `${pid}\nterm\n` });
    expect(stateOf(pid)).toBeUndefined();
  });

  test("the watchdog is killed", async (context) => {
    const { child, pids, done } = await holdStubbornly(context, "unguarded");
    const watchdog = listProcesses().find(
      ({ pid, parent }) => parent === child.pid && readFileSync(`/proc/${pid}/cmdline`).includes("watchdog"),
    );
    expect(readFileSync(`/proc/${watchdog.pid}/environ`, "utf8")).not.toContain("QUORLOCK_SECRET");
    const alive = aliveAtHandOver(cluster.locks, "unguarded", pids);
    process.kill(watchdog.pid, "SIGKILL");
    expect(await alive).toEqual([]);
    expect(await done).toMatchObject({ code: 75, stderr: expect.stringContaining("watchdog") });
  });

  test("run --local is killed", async (context) => {
    const env = { QUORLOCK_LOCAL_DIR: localRoot(context.onTestFinished) };
    const { child, pids } = await holdStubbornly(context, "here", ["--local"], env);
    Object.assign(process.env, env);
    const locks = local({ maxStallMs: 0 });
    context.onTestFinished(() => locks.close());
    const alive = aliveAtHandOver(locks, "here", pids);
    await queued(locks, "here");
    child.kill("SIGKILL");
    expect(await alive).toEqual([]);
  });

  test.for([
    ["SIGHUP", 129],
    ["SIGINT", 130],
    ["SIGQUIT", 131],
    ["SIGTERM", 143],
  ])("%s ends the shell and its background program", async ([signal, code], context) => {
    const run = runScript(context, signal, 'ulimit -c 0; sleep 50 & echo "pids $$ $! of $PPID."; wait');
    const alive = aliveAtHandOver(cluster.locks, signal, (await run.printed(PIDS))[1]);
    run.child.kill(signal);
    expect(await alive).toEqual([]);
    expect(await run.exited).toBe(code);
  });

  test("a program that cleans up after its shell has died keeps the lock", async (context) => {
    const program = `trap "echo cleaning; read line <&3; exit" TERM; echo $$; sleep 50 & wait`;
    const run = runScript(context, "tidy", `exec 3<&0; sh -c '${program}' & wait`);
    const [pid] = await run.printed(/\d+/);
    run.child.kill("SIGTERM");
    await run.printed(/cleaning/);
    expect(await cluster.locks.acquire("tidy", { ifAvailable: true })).toBeNull();
    run.child.stdin.end();
    expect(await aliveAtHandOver(cluster.locks, "tidy", pid)).toEqual([]);
    expect(await run.exited).toBe(143);
  });

  test("a hold outlasts the lease, and passes SIGUSR1 on", async (context) => {
    const run = runScript(context, "long", 'trap "echo usr1" USR1; echo in; sleep 4 & wait; wait; exit 0');
    await run.printed(/in/);
    run.child.kill("SIGUSR1");
    expect(await run.done).toEqual({ code: 0, stdout: "in\nusr1\n", stderr: "" });
  });

  test("Ctrl-C leaves the queue", async (context) => {
    const lock = await cluster.locks.acquire("queue");
    const run = runScript(context, "queue", "echo ran");
    await queued(cluster.locks, "queue");
    run.child.kill("SIGINT");
    expect(await run.done).toEqual({ code: 130, stdout: "", stderr: "" });
    await queued(cluster.locks, "queue", 0);
    await lock.release();
  });

  test("a daemon is neither awaited nor ended", async (context) => {
    needs(context, "setsid");
    const run = runScript(context, "daemon", "setsid sleep 50 >/dev/null 2>&1 & echo $!");
    const { code, stdout } = await run.done;
    const pid = Number(stdout);
    expect([code, stateOf(pid)]).toEqual([0, expect.any(String)]);
    process.kill(pid);
    await until(() => !stateOf(pid));
  });

  test("ps, which other systems rely on, agrees with /proc", (context) => {
    needs(context, "ps");
    const { pid, parent, group } = listProcesses().find((each) => each.pid === process.pid);
    expect(listFromPs()).toContainEqual(expect.objectContaining({ pid, parent, group }));
  });
});
