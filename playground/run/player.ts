import { useEffect, useReducer, useState } from "preact/hooks";
import type { Choice } from "../../src/lab.js";
import { advance, type Demand } from "../model/autopilot.js";
import type { Session } from "../model/session.js";

/** Steps a second. */
export const SPEEDS = [0.5, 1, 2, 4, 10, 25, 60, 600];

/** After a slow frame or a hidden tab, the run goes on from where it was. */
const LONGEST_FRAME_MS = 100;

/** The slowest speed, from 1 on, that plays so many steps in time. */
export function speedFor(steps: number, seconds: number): number {
  return SPEEDS.find((speed) => speed >= Math.max(1, steps / seconds)) ?? Math.max(...SPEEDS);
}

export type Player = ReturnType<typeof usePlayer>;

/** Moves a session through time, and redraws after each move.  */
export function usePlayer(session: Session, demand: Demand) {
  const [revision, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const [playback, setPlayback] = useState<{ session: Session; until: number }>();
  const [speed, setSpeed] = useState(2);
  const [endedAt, setEndedAt] = useState<unknown>();
  const playing = playback?.session === session;
  const pause = () => setPlayback(undefined);
  const play = (until = Infinity) => {
    // A run that has ended in a bug has nowhere to go, so it plays again.
    if (until === Infinity && session.position === session.length && session.violation()) session.seek(0);
    setPlayback({ session, until });
  };
  const here = () => session.now.steps.at(-1) ?? session;

  const step = () => {
    const moved = advance(session, demand);
    setEndedAt(moved ? undefined : here());
    return moved;
  };
  const byHand = (action: () => void) => {
    pause();
    action();
    redraw();
  };

  useEffect(() => {
    if (!playing) return;
    let owedSteps = 1;
    let previousMs: number | undefined;
    let frame = requestAnimationFrame(function tick(nowMs) {
      owedSteps += (Math.min(nowMs - (previousMs ?? nowMs), LONGEST_FRAME_MS) * speed) / 1000;
      previousMs = nowMs;
      if (owedSteps >= 1) redraw();
      for (; owedSteps >= 1; owedSteps--) {
        if (session.position >= playback.until || !step() || session.violation()) return pause();
      }
      frame = requestAnimationFrame(tick);
    });
    return () => cancelAnimationFrame(frame);
  }, [playback, session, speed, demand]);

  return {
    session,
    revision,
    playing,
    speed,
    setSpeed,
    /** The last attempt to go on found nothing to do. */
    ended: endedAt === here(),
    play,
    toggle: () => (playing ? pause() : play()),
    forward: () => byHand(step),
    seek: (position: number) => byHand(() => session.seek(position)),
    can: (choice: Choice) => !session.limit && session.now.isEnabled(choice),
    /** Does not pause, so that a fault can be thrown into a playing run. */
    act(choice: Choice) {
      if (!this.can(choice)) return;
      session.apply(choice);
      if (session.violation()) pause();
      redraw();
    },
  };
}
