import type { Palette } from "../../src/lab.js";

const variables = (...names: string[]) => names.map((name) => `var(--${name})`);

/** Gives the lab's drawings the page's theme, light or dark, from styles/base.css. */
export const THEME: Palette = {
  background: "var(--card)",
  ink: "var(--ink)",
  muted: "var(--muted)",
  faint: "var(--line)",
  alarm: "var(--bad)",
  waiting: "var(--warn-bar)",
  inside: "var(--good-bar)",
  series: variables("blue", "red", "green", "pink", "amber", "violet", "ink"),
  seriesText: variables("blue", "red", "good", "pink-text", "warn", "violet", "ink"),
};
