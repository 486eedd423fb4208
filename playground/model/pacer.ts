import type { Choice, Step } from "../../src/lab.js";

/** T: the time that every message takes, and that a holder stays inside. */
export const MESSAGE_MS = 1;

/** Gives a stepped run a clock, so that delays can be measured and a link needs to list no times. */
export class Pacer {
  inFlight = 0;
  private readonly channels = new Map<string, { id: number; sentAtMs: number }[]>();
  private readonly enteredAtMs = new Map<number, number>();

  constructor(steps: readonly Step[]) {
    for (const step of steps) this.observe(step);
  }

  /** The earliest time for a choice. The run's clock never goes back, and a timer knows its own time. */
  dueMs(choice: Choice): number {
    if (choice.kind === "release") return (this.enteredAtMs.get(choice.process) ?? 0) + MESSAGE_MS;
    if (choice.kind !== "deliver") return 0;
    return (this.channel(choice.from, choice.process)[choice.index]?.sentAtMs ?? 0) + MESSAGE_MS;
  }

  observe({ process, atMs, sent, received, dropped, events }: Step): void {
    this.inFlight += sent.length - dropped.length - (received ? 1 : 0);
    for (const { id, from, to } of sent) this.channel(from, to).push({ id, sentAtMs: atMs });
    for (const { id, from, to } of received ? [received, ...dropped] : dropped) {
      const channel = this.channel(from, to);
      channel.splice(
        channel.findIndex((waiting) => waiting.id === id),
        1,
      );
    }
    if (events.some(({ type }) => type === "enter")) this.enteredAtMs.set(process, atMs);
  }

  private channel(from: number, to: number) {
    const key = `${from}-${to}`;
    const channel = this.channels.get(key) ?? [];
    this.channels.set(key, channel);
    return channel;
  }
}
