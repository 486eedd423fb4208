import { useEffect, useRef } from "preact/hooks";

import { figure, Icon, Select } from "../parts/controls.js";
import type { Frame } from "./frame.js";
import { type Player, SPEEDS } from "./player.js";

/** The controls of time, and the sentence for the step. */
export function Transport({ player, frame: { step, violation } }: { player: Player; frame: Frame }) {
  const { session, playing } = player;
  const { position, length } = session;
  const moves = {
    Home: () => player.seek(0),
    ArrowLeft: () => player.seek(session.position - 1),
    " ": player.toggle,
    ArrowRight: player.forward,
    End: () => player.seek(session.length),
  };
  useKeys(moves);
  const [headline, ...rules] = (step?.text ?? "Nothing has happened yet.").split(/(?<=\.) /);
  const hint = session.limit ?? "Nothing more happens by itself: pick a process and act.";
  return (
    <section class="card transport" aria-label="Playback">
      <div class="buttons">
        <button type="button" aria-label="To the start" title="To the start (Home)" onClick={moves.Home}>
          <Icon name="start" />
        </button>
        <button type="button" aria-label="Step back" title="Step back (←)" onClick={moves.ArrowLeft}>
          <Icon name="back" />
        </button>
        <button type="button" class="primary play" title="Play or pause (Space)" onClick={player.toggle}>
          <Icon name={playing ? "pause" : "play"} />
          {playing ? "Pause" : "Play"}
        </button>
        <button type="button" aria-label="Step forward" title="Step forward (→)" onClick={moves.ArrowRight}>
          <Icon name="forward" />
        </button>
        <button type="button" aria-label="To the end" title="To the end (End)" onClick={moves.End}>
          <Icon name="end" />
        </button>
      </div>
      <input
        type="range"
        aria-label="Position"
        min={0}
        max={length}
        value={position}
        onInput={({ currentTarget }) => player.seek(currentTarget.valueAsNumber)}
      />
      <span class="position">
        Step {figure(position)} of {figure(length)}
        {session.scenario.algorithm.recoveryMs && ` · ${figure(session.now.nowMs / 1000)} s`}
      </span>
      <Select
        name="Speed"
        value={player.speed}
        options={SPEEDS.map((speed) => [speed, `${speed} / s`])}
        onChange={player.setSpeed}
      />
      <p class="sentence" aria-live={playing ? "off" : "polite"}>
        <strong>{headline}</strong> {rules.join(" ")}
        {!step && "Press Play, or pick a process and act."}
        {player.ended && !violation && <em> {hint}</em>}
      </p>
      {violation && (
        <p class="violation" role="alert">
          {violation.text}
        </p>
      )}
    </section>
  );
}

function useKeys(moves: Record<string, () => void>): void {
  const latest = useRef(moves);
  latest.current = moves;
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const move = latest.current[event.key];
      const owners = `input, select, textarea${event.key === " " ? ", button, summary, [role=button]" : ""}`;
      if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
      if ((event.target as Element).closest(owners)) return;
      event.preventDefault();
      move();
    };
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
}
