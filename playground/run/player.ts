import { useEffect, useReducer, useState } from "preact/hooks";
import type { Choice } from "../../src/lab.js";
import { advance, type Demand } from "../model/autopilot.js";
import { MAX_STEPS, type Session } from "../model/session.js";

/** Steps a second. */
export const SPEEDS = [0.5, 1, 2, 4, 10, 60, 600];

/** After a slow frame or a hidden tab, the run goes on from where it was. */
const LONGEST_FRAME_MS = 100;

/** The slowest speed, from 1 on, that plays so many steps in time. */
export function speedFor(steps: number, seconds: number): number {
  return SPEEDS.find((speed) => speed >= Math.max(1, steps / seconds)) ?? Math.max(...SPEEDS);
}

export type Player = ReturnType<typeof usePlayer>;

/** Moves a session through time, and redraws after each move. With `demand` null, only the tape is played. */
export function usePlayer(session: Session, demand: Demand | null) {
  const [revision, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const [playingSession, setPlayingSession] = useState<Session>();
  const [speed, setSpeed] = useState(2);
  const [endedAt, setEndedAt] = useState<unknown>();
  const playing = playingSession === session;
  const pause = () => setPlayingSession(undefined);
  const here = () => session.now.steps.at(-1) ?? session;

  const step = () => {
    if (demand === null && session.position === session.length) return false;
    const moved = advance(session, demand ?? "manual");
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
        if (!step() || session.violation()) return pause();
      }
      frame = requestAnimationFrame(tick);
    });
    return () => cancelAnimationFrame(frame);
  }, [playing, session, speed, demand]);

  return {
    session,
    revision,
    playing,
    speed,
    setSpeed,
    /** The last attempt to go on found nothing to do. */
    ended: endedAt === here(),
    play: () => setPlayingSession(session),
    toggle: () => setPlayingSession(playing ? undefined : session),
    forward: () => byHand(step),
    seek: (position: number) => byHand(() => session.seek(position)),
    can: (choice: Choice) => session.position < MAX_STEPS && session.now.isEnabled(choice),
    /** Does not pause, so that a fault can be thrown into a playing run. */
    act(choice: Choice) {
      if (!this.can(choice)) return;
      session.apply(choice);
      if (session.violation()) pause();
      redraw();
    },
  };
}
