import { environmentOf, listProcesses, monotonicMs, type ProcessInfo, send } from "./processes.js";

const POLL_MS = 2;
/** A process in uninterruptible sleep, or another user's, may outlast SIGKILL. */
const KILL_PATIENCE_MS = 5000;

export interface FamilyTraits {
  /** In the environment of every process that the command starts, so that its orphans can be found. */
  readonly mark: string;
  /** On a terminal the command stays in the caller's process group. Elsewhere it leads a session of its own. */
  readonly sharesGroup: boolean;
  /** Unknown until the command has started. */
  readonly pid?: number | undefined;
  readonly hasExited?: boolean;
  /** The caller's, where the command shares it. */
  readonly session?: number | undefined;
  /** The group that `run` leads, if it does, and those who were in it before the command. */
  readonly job?: { readonly group: number; readonly peers: readonly number[] } | undefined;
}

/** The traits of a command that this process is about to start. */
export function traitsOfNewFamily(mark: string, sharesGroup: boolean): FamilyTraits {
  if (!sharesGroup) return { mark, sharesGroup };
  const everybody = listProcesses();
  const peers = everybody.filter(({ group }) => group === process.pid).map(({ pid }) => pid);
  const session = everybody.find(({ pid }) => pid === process.pid)?.session;
  return { mark, sharesGroup, session, job: peers.length > 0 ? { group: process.pid, peers } : undefined };
}

/**
 * A command and what it has started: its descendants, the groups and sessions that they lead, and its
 * orphans. A daemon, which has left both the tree and the session, is no member.
 *
 * Ending it is synchronous, because a lost lock is released as soon as the event loop turns.
 */
export class Family {
  /** When each member seen so far started. A member stays one after its parent has died. */
  private readonly known = new Map<number, string>();

  constructor(public traits: FamilyTraits) {}

  members(): ProcessInfo[] {
    const { pid, sharesGroup } = this.traits;
    const everybody = listProcesses();
    const dependants = new Map<number, ProcessInfo[]>();
    for (const each of everybody) {
      for (const head of new Set([each.parent, each.group, each.session])) {
        if (!dependants.get(head)?.push(each)) dependants.set(head, [each]);
      }
    }
    const members = new Set([...everybody.filter((each) => this.isRoot(each)), ...this.strays(everybody)]);
    // A session's number is not reused while anybody is in it, even if its leader has gone.
    if (pid && !sharesGroup) for (const each of dependants.get(pid) ?? []) members.add(each);
    for (const member of members) {
      this.known.set(member.pid, member.started);
      for (const each of dependants.get(member.pid) ?? []) members.add(each);
    }
    return [...members];
  }

  /** The members that have not made themselves daemons, which may be seen just before they do. */
  leftovers(): ProcessInfo[] {
    const { pid, session, sharesGroup } = this.traits;
    return this.members().filter((member) => member.session === (sharesGroup ? session : pid));
  }

  /** Signals the command's process group, or its share of the caller's. */
  signalGroup(signal: NodeJS.Signals): void {
    const { pid, sharesGroup } = this.traits;
    const members = this.members();
    if (pid && !sharesGroup) {
      send(-pid, signal);
      return;
    }
    const group = members.find((member) => member.pid === pid)?.group;
    for (const member of members) if (group === undefined || member.group === group) send(member.pid, signal);
  }

  terminate(): void {
    for (const { pid } of this.members()) {
      send(pid, "SIGTERM");
      send(pid, "SIGCONT");
    }
  }

  /** SIGTERM now, and SIGKILL at `deadline` on the monotonic clock. Returns the members that survived. */
  end(deadline: number): ProcessInfo[] {
    if (monotonicMs() < deadline) this.terminate();
    return this.killAt(deadline);
  }

  killAt(deadline: number): ProcessInfo[] {
    // Leaves time for the last listing, which is slow on a machine with many processes.
    for (let listingMs = 0; monotonicMs() + listingMs < deadline; pause()) {
      const startedAt = monotonicMs();
      if (this.members().length === 0) break;
      listingMs = monotonicMs() - startedAt;
    }
    return this.kill();
  }

  kill(): ProcessInfo[] {
    const { pid, sharesGroup } = this.traits;
    // Stopped processes start no others, and keep their children findable.
    if (pid && !sharesGroup) send(-pid, "SIGSTOP");
    const giveUpAt = monotonicMs() + KILL_PATIENCE_MS;
    const stopped = new Set<number>();
    for (let round = 0; round < 3; round++) {
      const running = this.members().filter((member) => !stopped.has(member.pid));
      if (running.length === 0) break;
      for (const member of running) send(member.pid, "SIGSTOP");
      for (const member of running) stopped.add(member.pid);
    }
    if (pid && !sharesGroup) send(-pid, "SIGKILL");
    for (const member of stopped) send(member, "SIGKILL");
    for (; ; pause()) {
      const left = this.members();
      if (left.length === 0 || monotonicMs() > giveUpAt) return left;
      for (const member of left) send(member.pid, "SIGKILL");
    }
  }

  /** Orphans that have appeared in the group that `run` leads. They count even if they have lost the mark. */
  private strays(everybody: ProcessInfo[]): ProcessInfo[] {
    const { job, session } = this.traits;
    if (!job) return [];
    const inSession = new Set(everybody.filter((each) => each.session === session).map(({ pid }) => pid));
    return everybody.filter(
      ({ pid, group, parent }) => group === job.group && !inSession.has(parent) && !job.peers.includes(pid),
    );
  }

  private isRoot(each: ProcessInfo): boolean {
    const { pid, hasExited, session, mark, sharesGroup } = this.traits;
    if (this.known.get(each.pid) === each.started || (each.pid === pid && !hasExited)) return true;
    const needsMark = pid === undefined || (sharesGroup && each.session === session);
    return needsMark && environmentOf(each.pid).includes(mark);
  }
}

const neverChanged = new Int32Array(new SharedArrayBuffer(4));

function pause(): void {
  Atomics.wait(neverChanged, 0, 0, POLL_MS);
}
