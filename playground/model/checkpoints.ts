import { copyState, Run } from "../../src/lab.js";

const STEPS_APART = 250;

/** Copies of a run along its way, so that reaching any step replays only a few. */
export class Checkpoints {
  private readonly states: object[] = [];

  /** Call at the start, and after every new step. Forgets whatever lay beyond. */
  record(run: Run): void {
    const { scenario, opening, steps, ...state } = run;
    this.states.length = Math.ceil(steps.length / STEPS_APART);
    if (steps.length % STEPS_APART === 0) this.states.push(copyState(state));
  }

  /** A run at or shortly before step `target` of the tape: `current` itself, if no checkpoint is nearer. */
  nearest(tape: Run, target: number, current: Run): Run {
    const index = Math.floor(target / STEPS_APART);
    const count = index * STEPS_APART;
    if (current.steps.length >= count && current.steps.length <= target) return current;
    const { scenario, opening } = tape;
    const record = { scenario, opening, steps: tape.steps.slice(0, count) };
    return Object.assign(Object.create(Run.prototype), record, copyState(this.states[index]));
  }
}
