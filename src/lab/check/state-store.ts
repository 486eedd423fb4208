import type { State } from "./model.js";

const PAGE_BITS = 12;
const PAGE_MASK = (1 << PAGE_BITS) - 1;

function hashOf(state: State): number {
  let hash = 0;
  for (let word = 0; word < state.length; word++) {
    hash = Math.imul(hash ^ (state[word] as number), 0x9e3779b1);
    hash = ((hash << 13) | (hash >>> 19)) + 0x7f4a7c15;
  }
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return hash ^ (hash >>> 15);
}

/** Every state seen, whole, numbered in order of discovery, with the step that first led to it. */
export class StateStore {
  size = 0;
  /** Records of the state's words, its parent and its step. Pages, so that growing copies nothing. */
  private readonly pages: Uint32Array[] = [];
  /** Open addressing, in pairs: the hash, and the state's number + 1. */
  private table = new Int32Array(1 << 10);
  private readonly stride: number;

  constructor(private readonly width: number) {
    this.stride = width + 2;
  }

  /** Includes the next table, which exists beside this one while it is filled. */
  get bytes(): number {
    return this.pages.length * (this.stride << PAGE_BITS) * 4 + 3 * this.table.byteLength;
  }

  /** The state's number, or -1. */
  find(state: State): number {
    return (this.table[this.slotOf(state, hashOf(state)) + 1] as number) - 1;
  }

  /** The state's number; a new state gets the next one. */
  add(state: State, parent: number, step: number): number {
    const hash = hashOf(state);
    const slot = this.slotOf(state, hash);
    const known = this.table[slot + 1] as number;
    if (known !== 0) return known - 1;

    const index = this.size++;
    if ((index & PAGE_MASK) === 0) this.pages.push(new Uint32Array(this.stride << PAGE_BITS));
    const page = this.pageOf(index);
    const start = this.startOf(index);
    for (let word = 0; word < this.width; word++) page[start + word] = state[word] as number;
    page[start + this.width] = parent;
    page[start + this.width + 1] = step;
    this.table[slot] = hash;
    this.table[slot + 1] = index + 1;
    if (this.size * 3 > this.table.length) this.growTable();
    return index;
  }

  read(index: number, into: State): State {
    const page = this.pageOf(index);
    const start = this.startOf(index);
    for (let word = 0; word < this.width; word++) into[word] = page[start + word] as number;
    return into;
  }

  /** The steps from state 0. */
  pathTo(index: number): number[] {
    const steps: number[] = [];
    for (let at = index; at !== 0; ) {
      const page = this.pageOf(at);
      const end = this.startOf(at) + this.width;
      steps.push(page[end + 1] as number);
      at = page[end] as number;
    }
    return steps.reverse();
  }

  private pageOf(index: number): Uint32Array {
    return this.pages[index >>> PAGE_BITS] as Uint32Array;
  }

  private startOf(index: number): number {
    return (index & PAGE_MASK) * this.stride;
  }

  private slotOf(state: State, hash: number): number {
    const { table } = this;
    const mask = table.length - 1;
    for (let slot = (hash << 1) & mask; ; slot = (slot + 2) & mask) {
      const entry = table[slot + 1] as number;
      if (entry === 0 || (table[slot] === hash && this.equals(entry - 1, state))) return slot;
    }
  }

  private equals(index: number, state: State): boolean {
    const page = this.pageOf(index);
    const start = this.startOf(index);
    for (let word = 0; word < this.width; word++) {
      if (page[start + word] !== state[word]) return false;
    }
    return true;
  }

  private growTable(): void {
    const old = this.table;
    const table = new Int32Array(old.length * 2);
    const mask = table.length - 1;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let slot = ((old[from] as number) << 1) & mask;
      while (table[slot + 1] !== 0) slot = (slot + 2) & mask;
      table[slot] = old[from] as number;
      table[slot + 1] = old[from + 1] as number;
    }
    this.table = table;
  }
}
