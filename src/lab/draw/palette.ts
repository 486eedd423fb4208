/** The colours of a drawing, by role. Each is any CSS colour. */
export interface Palette {
  readonly background: string;
  readonly ink: string;
  readonly muted: string;
  readonly faint: string;
  readonly alarm: string;
  readonly waiting: string;
  readonly inside: string;
  /** For message types, or a plot's lines, in turn. */
  readonly series: readonly string[];
  /** The same for text, where that needs more contrast. */
  readonly seriesText?: readonly string[];
}

export const PAPER: Palette = {
  background: "#ffffff",
  ink: "#1f2328",
  muted: "#59636e",
  faint: "#d0d7de",
  alarm: "#b3261e",
  waiting: "#f3d38b",
  inside: "#7fcfb0",
  // Okabe and Ito's, which colour-blind readers can tell apart.
  series: ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"],
};

/** Path data round the current point, so that a series never differs by colour alone. */
export const SHAPES = [
  "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0",
  "m-4 -4h8v8h-8z",
  "m0 -5l5 9h-10z",
  "m0 -5l5 5l-5 5l-5 -5z",
  "m0 5l5 -9h-10z",
  "m-4 -4l8 8m0 -8l-8 8",
  "m-5 0h10m-5 -5v10",
];

/** Starts again from the first when they run out. */
export function inTurn(styles: readonly string[], index: number): string {
  return styles[index % styles.length] as string;
}
