/** A ruler that measures every distance up to half the circle covers every residue. About 1.23 √N marks. */
export function wichmannCover(modulus: number): number[] {
  const marks = wichmannRuler(Math.floor(modulus / 2)).map((mark) => mark % modulus);
  return [...new Set(marks)].sort((a, b) => a - b);
}

/** The Wichmann ruler W(r, s) with the fewest marks, 4r + s + 3, that is at least this long. */
function wichmannRuler(length: number): number[] {
  for (let count = 3; ; count++) {
    for (let r = 0, s = count - 3; s >= 0; r++, s -= 4) {
      if (4 * r * (r + s + 2) + 3 * (s + 1) >= length) return marksOf(r, s);
    }
  }
}

function marksOf(r: number, s: number): number[] {
  const runs = [
    { gap: 1, times: r },
    { gap: r + 1, times: 1 },
    { gap: 2 * r + 1, times: r },
    { gap: 4 * r + 3, times: s },
    { gap: 2 * r + 2, times: r + 1 },
    { gap: 1, times: r },
  ];
  let position = 0;
  const marks = [position];
  for (const { gap, times } of runs) {
    for (let step = 0; step < times; step++) {
      position += gap;
      marks.push(position);
    }
  }
  return marks;
}
