import type { Command } from "commander";
import { type LeaderInfo, printable } from "../index.js";
import { openLocks } from "./cluster.js";
import { EXIT } from "./exit.js";
import { exitWhenUnread, jsonLine, note } from "./output.js";

export async function observeLeader(name: string, command: Command): Promise<void> {
  const { once, json, quorumWait } = command.opts<{ once?: boolean; json?: boolean; quorumWait: number }>();
  const locks = openLocks(command, { noQuorumMs: quorumWait });
  const leaders = locks.observe(name);
  exitWhenUnread();
  await locks.ready();
  let hadQuorum = true;
  const stopListening = locks.on("status", ({ quorum }) => {
    if (quorum !== hadQuorum) note(quorum ? "the quorum is back" : "no quorum, so the leader is unknown");
    hadQuorum = quorum;
  });
  for await (const leader of leaders) {
    console.log(json ? jsonLine(leader) : describe(leader));
    if (!once) continue;
    process.exitCode = leader ? 0 : EXIT.failed;
    break;
  }
  stopListening();
  await locks.close();
}

function describe(leader: LeaderInfo | null): string {
  if (!leader) return "no leader";
  return `leader ${jsonLine(leader.value)} (token ${leader.token}, client ${printable(leader.clientId)})`;
}
