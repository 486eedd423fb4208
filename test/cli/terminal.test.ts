import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { temporaryFolder } from "../support/cluster.js";
import { needs } from "../support/needs.js";
import {
  aliveAtHandOver,
  cleanEnv,
  MAIN,
  PIDS,
  queued,
  STUBBORN,
  sharedCluster,
  stateOf,
  until,
} from "./support.js";

const brief = sharedCluster({ leaseMs: 8000 });
const patient = sharedCluster({ leaseMs: 20_000 });

/** An interactive bash in a tmux server of its own, with `quorlock` on the PATH and `script` in the file `job`. */
async function openTerminal(context, cluster, script = "") {
  const program = needs(context, "tmux");
  const folder = temporaryFolder(context.onTestFinished);
  writeFileSync(join(folder, "job"), script);
  writeFileSync(join(folder, "quorlock"), `#!/bin/sh\nexec "${process.execPath}" "${MAIN}" "$@"`, {
    mode: 0o755,
  });
  const env = { ...cleanEnv, ...cluster.env, PATH: `${folder}:${cleanEnv.PATH}`, HOME: folder };
  const tmux = (...args) =>
    execFileSync(program, ["-S", join(folder, "socket"), "-f", "/dev/null", ...args], {
      env,
      cwd: folder,
      encoding: "utf8",
    });
  tmux("new-session", "-d", "-x", "200", "-y", "50", "env", "PS1=prompt> ", "HISTFILE=", "bash", "--norc");
  context.onTestFinished(() => tmux("kill-server"));
  const screen = () => tmux("capture-pane", "-p", "-J");
  const shows = (pattern) =>
    until(() => pattern.exec(screen())).catch(() => {
      throw new Error(`Never showed ${pattern}:\n${screen()}`);
    });
  await shows(/prompt>/);
  const press = (key) => tmux("send-keys", key);
  return { tmux, screen, shows, press, type: (line) => tmux("send-keys", line, "Enter") };
}

describe.runIf(process.platform === "linux").concurrent("run in a real terminal", () => {
  test("the command reads the keyboard and /dev/tty, and sees a resize", async (context) => {
    const script = `echo asking; read a; read b </dev/tty; trap 'stty size; kill $!; exit 5' WINCH
      sleep 50 & echo "got $a $b"; wait`;
    const { type, shows, tmux } = await openTerminal(context, patient, script);
    type("quorlock run keys -- sh job; echo code $?");
    await shows(/asking/);
    type("one");
    type("two");
    await shows(/got one two/);
    tmux("resize-window", "-x", "120", "-y", "40");
    await shows(/40 120\s+code 5/);
  });

  test("Ctrl-C arrives once, and so does a signal to run alone", async (context) => {
    const script = `let count = 0; setTimeout(() => {}, 50000);
      process.on("SIGINT", () => console.log("interrupt", ++count));
      process.on("SIGTERM", () => { console.log("total", count); process.exit(4); });
      console.log("run is", process.ppid);`;
    const { type, shows, press } = await openTerminal(context, patient, script);
    type(`quorlock run once -- ${process.execPath} job; echo code $?`);
    const pid = Number((await shows(/run is (\d+)/))[1]);
    press("C-c");
    await shows(/interrupt 1/);
    // Typed input is echoed only after the terminal has sent the signal to the whole group.
    type("sent");
    await shows(/sent/);
    await patient.locks.inspect("once");
    process.kill(pid, "SIGINT");
    await shows(/interrupt 2/);
    process.kill(pid, "SIGTERM");
    await shows(/total 2\s+code 4/);
  });

  test("it says whom it waits for, and Ctrl-C breaks off the calling script", async (context) => {
    const lock = await patient.locks.acquire("busy");
    context.onTestFinished(() => lock.release());
    const { type, shows, press, screen } = await openTerminal(
      context,
      patient,
      "quorlock run busy true; echo went on",
    );
    type("bash job");
    await shows(/waiting for "busy", held by the test \(for \d+m?s\)/);
    press("C-c");
    await shows(/\^C\s*prompt>/);
    expect(screen()).not.toContain("went on");
    await queued(patient.locks, "busy", 0);
  });

  test("Ctrl-Z suspends the command, and fg resumes it", async (context) => {
    const { type, shows, press } = await openTerminal(
      context,
      patient,
      'echo "pid $$."; read a; echo "got $a"',
    );
    type("quorlock run pause -- sh job");
    const [, pid] = await shows(/pid (\d+)\./);
    press("C-z");
    await shows(/resume within \d+s.*Stopped/s);
    expect(stateOf(pid)).toBe("T");
    type("fg; echo code $?");
    await until(() => stateOf(pid) !== "T");
    type("back");
    await shows(/got back\s+code 0/);
  });

  test("a command that stays suspended is ended before the lock moves on", async (context) => {
    const { type, shows, press } = await openTerminal(context, brief, STUBBORN);
    type("quorlock run asleep -- sh job");
    const [, pids] = await shows(PIDS);
    press("C-z");
    expect(await aliveAtHandOver(brief.locks, "asleep", pids)).toEqual([]);
    type("fg; echo code $?");
    await shows(/was lost.*code 75/s);
  });

  test.for(["kill", "steal"])(
    "a %s ends the command, and spares the rest of the pipeline",
    async (how, context) => {
      const { type, shows } = await openTerminal(context, brief, STUBBORN);
      type(`quorlock run ${how} -- sh job | (cat; echo spared $((1 + 1)))`);
      const [, pids, run] = await shows(PIDS);
      expect(pids.split(" ").filter(stateOf)).toHaveLength(4);
      if (how === "kill") process.kill(Number(run), "SIGKILL");
      expect(await aliveAtHandOver(brief.locks, how, pids, { steal: how === "steal" })).toEqual([]);
      await shows(/spared 2/);
    },
  );

  test("inside a script, a steal ends the command's orphan and spares the script's own", async (context) => {
    const orphan = "$(sleep 50 >/dev/null & echo $!)";
    const script = `own=${orphan}; quorlock run nested -c 'echo "pids $$ ${orphan} of $PPID."; sleep 50'
      echo "code $?"; kill $own && echo spared`;
    const { type, shows } = await openTerminal(context, patient, script);
    type("sh job");
    const [, pids] = await shows(PIDS);
    expect(await aliveAtHandOver(patient.locks, "nested", pids, { steal: true })).toEqual([]);
    await shows(/code 75\s+spared/);
  });

  test("an interactive shell has job control under the lock", async (context) => {
    const { type, shows, press, screen } = await openTerminal(context, patient);
    type("PS1='inner$QUORLOCK_NAME> ' quorlock run shell -- bash --norc; echo code $?");
    await shows(/innershell>/);
    type("sh -c 'echo nap $((1 + 1)); exec sleep 50'");
    await shows(/nap 2/);
    press("C-c");
    await shows(/\^C\s*innershell>/);
    type("exit 6");
    await shows(/code 6/);
    expect(screen()).not.toContain("no job control");
  });

  test("locks --watch redraws the screen", async (context) => {
    const { type, shows, screen } = await openTerminal(context, patient);
    type("quorlock locks drawn --watch --interval 100ms");
    await shows(/No lock is held/);
    await patient.locks.request("drawn", () => shows(/drawn +held +exclusive +the test/));
    await until(() => !screen().includes("the test"));
  });
});
