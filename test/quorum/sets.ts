export const range = (count) => Array.from({ length: count }, (_, index) => index);

/** Every ascending choice of `size` numbers below `count`. */
export function subsets(count, size) {
  if (size === 0) return [[]];
  return range(count).flatMap((last) => subsets(last, size - 1).map((rest) => [...rest, last]));
}
