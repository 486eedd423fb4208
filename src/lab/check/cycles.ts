import type { Model, Property, State } from "./model.js";
import type { StateStore } from "./state-store.js";

interface Edge {
  readonly step: number;
  readonly to: number;
}

/** A run that reaches state `entry` and then repeats `cycle` for ever, while `wait` stays true. */
export interface Lasso {
  readonly wait: Property;
  readonly entry: number;
  readonly cycle: number[];
}

/** What `CycleFinder` needs for each state, at most. */
export const CYCLE_BYTES_PER_STATE = 8;
const STATES_PER_SLICE = 10_000;
const FINISHED = 2 ** 31 - 1;

/** Looks for starvation in a fully explored model. Edges are computed again, since storing them costs more. */
export class CycleFinder {
  private readonly scratch: State;
  private visits = 0;

  constructor(
    private readonly model: Model,
    private readonly store: StateStore,
  ) {
    this.scratch = model.initial.slice();
  }

  /** Every cycle must contain one of `roots`. Yields now and then, so that the caller can pause. */
  *findStarvation(roots: Iterable<number>): Generator<void, Lasso | undefined> {
    const cyclic: number[][] = [];
    yield* this.components(roots, () => true, cyclic);
    const candidates = cyclic.flat();
    const onCycle = new Uint8Array(this.store.size);
    for (const index of candidates) onCycle[index] = 1;

    let best: { wait: Property; entry: number; members: Set<number> } | undefined;
    for (const wait of this.model.waits) {
      const waiting = (index: number) =>
        onCycle[index] === 1 && wait.test(this.store.read(index, this.scratch));
      const found: number[][] = [];
      yield* this.components(candidates.filter(waiting), waiting, found);
      for (const component of found) {
        const entry = component.reduce((a, b) => Math.min(a, b));
        const members = new Set(component);
        if ((!best || entry < best.entry) && this.isFair(entry, members)) best = { wait, entry, members };
      }
    }
    return best && { wait: best.wait, entry: best.entry, cycle: this.fairCycle(best.entry, best.members) };
  }

  private edges(index: number): Edge[] {
    const edges: Edge[] = [];
    this.model.successors(this.store.read(index, this.scratch), (step, next) => {
      edges.push({ step, to: this.store.find(next) });
    });
    return edges;
  }

  /** Tarjan's algorithm without recursion. Collects the strongly connected components that have a cycle. */
  private *components(roots: Iterable<number>, includes: (index: number) => boolean, found: number[][]) {
    const low = new Int32Array(this.store.size);
    const open: number[] = [];
    const path: { index: number; order: number; base: number; edges: Edge[]; loops: boolean }[] = [];
    let counter = 0;
    const enter = (index: number) => {
      low[index] = ++counter;
      const edges = this.edges(index).filter((edge) => includes(edge.to));
      path.push({
        index,
        order: counter,
        base: open.length,
        edges,
        loops: edges.some(({ to }) => to === index),
      });
      open.push(index);
    };
    for (const root of roots) {
      if (low[root] === 0) enter(root);
      for (let top = path.at(-1); top; top = path.at(-1)) {
        const edge = top.edges.at(-1);
        if (edge && low[edge.to] === 0) {
          enter(edge.to);
          if (++this.visits % STATES_PER_SLICE === 0) yield;
        } else if (edge) {
          low[top.index] = Math.min(low[top.index] as number, low[edge.to] as number);
          top.edges.pop();
        } else {
          path.pop();
          if (low[top.index] !== top.order) continue;
          const members = open.splice(top.base);
          for (const member of members) low[member] = FINISHED;
          if (members.length > 1 || top.loops) found.push(members);
        }
      }
    }
  }

  private owedAt(index: number): number[] {
    return this.edges(index)
      .map(({ step }) => step)
      .filter((step) => !this.model.isOptional(step));
  }

  /** A run can stay among `members` unless some owed step is enabled in all of them and always leads out. */
  private isFair(entry: number, members: Set<number>): boolean {
    let owed = this.owedAt(entry);
    for (const member of members) {
      const edges = this.edges(member);
      owed = owed.filter((step) => excuse(step, edges, members) === undefined);
      if (owed.length === 0) return true;
    }
    return false;
  }

  /** Walks from `entry` until each step owed there has been taken or disabled, and then back. */
  private fairCycle(entry: number, members: Set<number>): number[] {
    const walk: Edge[] = [];
    const here = () => walk.at(-1)?.to ?? entry;
    for (const step of this.owedAt(entry)) {
      if (walk.some((edge) => edge.step === step)) continue;
      walk.push(...this.shortestWalk(here(), members, (edges) => excuse(step, edges, members)));
    }
    if (walk.length === 0 || here() !== entry) {
      const home = (edges: Edge[]) => {
        const edge = edges.find(({ to }) => to === entry);
        return edge && [edge];
      };
      walk.push(...this.shortestWalk(here(), members, home));
    }
    return walk.map(({ step }) => step);
  }

  /** To the nearest state at which `ending` gives the walk's last edges. */
  private shortestWalk(from: number, members: Set<number>, ending: (edges: Edge[]) => Edge[] | undefined) {
    const cameBy = new Map<number, { from: number; edge: Edge } | undefined>([[from, undefined]]);
    for (const index of cameBy.keys()) {
      const edges = this.edges(index);
      const walk = ending(edges);
      if (walk) {
        for (let back = cameBy.get(index); back; back = cameBy.get(back.from)) walk.push(back.edge);
        return walk.reverse();
      }
      for (const edge of edges) {
        if (members.has(edge.to) && !cameBy.has(edge.to)) cameBy.set(edge.to, { from: index, edge });
      }
    }
    throw new Error("The model gave different successors for the same state.");
  }
}

/** How a state settles an owed step: by disabling it (no edge), or by taking it without leaving `members`. */
function excuse(step: number, edges: Edge[], members: Set<number>): Edge[] | undefined {
  const enabled = edges.filter((edge) => edge.step === step);
  if (enabled.length === 0) return [];
  const inside = enabled.find(({ to }) => members.has(to));
  return inside && [inside];
}
