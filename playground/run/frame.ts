import { inTurn } from "../../src/lab/draw/palette.js";
import { messageTypes } from "../../src/lab/draw/space-time.js";
import type { Envelope, ProcessView, Step, Violation } from "../../src/lab.js";
import type { Session } from "../model/session.js";
import { THEME } from "../parts/palette.js";

/** What every panel shows of one position, read once. */
export interface Frame {
  readonly views: readonly ProcessView[];
  readonly inFlight: readonly Envelope[];
  readonly violation: Violation | undefined;
  /** The step that led here. */
  readonly step: Step | undefined;
  /** The whole tape, opening included. */
  readonly steps: readonly Step[];
  readonly types: readonly string[];
  colourOf(type: string): string;
}

export function frameOf(session: Session): Frame {
  const { now, tape } = session;
  const steps = tape.opening.concat(tape.steps);
  const types = messageTypes(steps);
  return {
    views: now.views(),
    inFlight: now.inFlight(),
    violation: session.violation(),
    step: now.steps.at(-1),
    steps,
    types,
    colourOf: (type) => inTurn(THEME.series, types.indexOf(type)),
  };
}

export type Look = "idle" | "waiting" | "inside" | "lapsed" | "leader" | "crashed";

export function lookOf({ crashed, leader, phase, holding }: ProcessView, id: number): Look {
  if (crashed) return "crashed";
  if (leader === id) return "leader";
  return phase === "inside" && !holding ? "lapsed" : phase;
}

export function stateOf(view: ProcessView, id: number): string {
  const look = lookOf(view, id);
  const faults = [view.paused && "paused", view.cut && "cut off"].filter(Boolean);
  return [...(look === "idle" && faults.length > 0 ? [] : [look]), ...faults].join(", ");
}
