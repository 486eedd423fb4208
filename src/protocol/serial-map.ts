/** A power of two. */
const WINDOW = 1024;

/**
 * A map for whole numbers that are handed out in rising order and mostly short-lived. The latest ones have a
 * slot in a ring, so a lock cycle hashes nothing; those that outlive the ring move to a Map.
 */
export class SerialMap<Value extends object> {
  /** The slot of a key above `newest - WINDOW`. */
  private readonly ring: (Value | undefined)[] = [];
  private inRing = 0;
  private newest = 0;
  private readonly older = new Map<number, Value>();

  get size(): number {
    return this.inRing + this.older.size;
  }

  get(key: number): Value | undefined {
    if (key <= this.newest - WINDOW) return this.older.get(key);
    return key <= this.newest ? this.ring[key & (WINDOW - 1)] : undefined;
  }

  set(key: number, value: Value): void {
    if (key > this.newest) this.advanceTo(key);
    if (key <= this.newest - WINDOW) {
      this.older.set(key, value);
      return;
    }
    if (this.ring[key & (WINDOW - 1)] === undefined) this.inRing++;
    this.ring[key & (WINDOW - 1)] = value;
  }

  delete(key: number): boolean {
    if (key <= this.newest - WINDOW) return this.older.delete(key);
    if (this.get(key) === undefined) return false;
    this.ring[key & (WINDOW - 1)] = undefined;
    this.inRing--;
    return true;
  }

  /** Oldest first. It passes over what is deleted or added meanwhile. */
  *[Symbol.iterator](): IterableIterator<Value> {
    const latest: number[] = [];
    for (let key = this.newest; latest.length < this.inRing; key--) if (this.get(key)) latest.push(key);
    for (const key of [...this.older.keys()].concat(latest.reverse())) {
      const value = this.get(key);
      if (value) yield value;
    }
  }

  private advanceTo(newest: number): void {
    for (let key = this.newest - WINDOW + 1; key <= newest - WINDOW && this.inRing > 0; key++) {
      const value = this.get(key);
      if (value === undefined) continue;
      this.delete(key);
      this.older.set(key, value);
    }
    this.newest = newest;
  }
}
