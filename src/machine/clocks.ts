/** A request's place in Lamport's total order: by stamp, then by process. */
export interface Stamped {
  readonly stamp: number;
  readonly id: number;
}

/** Negative when `a` comes first. */
export function compareStamped(a: Stamped, b: Stamped): number {
  return a.stamp - b.stamp || a.id - b.id;
}

export function precedes(a: Stamped, b: Stamped): boolean {
  return compareStamped(a, b) < 0;
}

/** If one event can have caused another, it has the smaller stamp. */
export class LamportClock {
  time = 0;

  /** Stamps a local event. */
  tick(): number {
    return ++this.time;
  }

  /** Stamps the arrival of a message. */
  receive(stamp: number): number {
    this.witness(stamp);
    return this.tick();
  }

  /** Makes the next stamp greater than this one, without counting an event. */
  witness(stamp: number): void {
    this.time = Math.max(this.time, stamp);
  }
}

/** For each process, how many of its events are known. */
export type VectorStamp = readonly number[];

/** One event can have caused another exactly when its stamp is `happenedBefore` the other's. */
export class VectorClock {
  time: VectorStamp;

  constructor(
    private readonly self: number,
    size: number,
  ) {
    this.time = new Array<number>(size).fill(0);
  }

  tick(): VectorStamp {
    return this.receive(this.time);
  }

  receive(stamp: VectorStamp): VectorStamp {
    this.time = this.time.map((count, id) =>
      id === this.self ? count + 1 : Math.max(count, stamp[id] ?? 0),
    );
    return this.time;
  }
}

export function happenedBefore(a: VectorStamp, b: VectorStamp): boolean {
  return a.every((count, id) => count <= (b[id] ?? 0)) && b.some((count, id) => count > (a[id] ?? 0));
}
