export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** NaN stands for "not measured" throughout, and is left out here. */
export function median(values) {
  const sorted = values.filter((value) => !Number.isNaN(value)).sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

// A histogram of durations from 1 ns to hours, in buckets 1% wide: its size is the same at any rate.
const BUCKETS_PER_E_FOLD = 100;

export const newHistogram = () => new Uint32Array(3200);

export function addToHistogram(histogram, durationMs) {
  histogram[(Math.log(durationMs * 1e6 + 1) * BUCKETS_PER_E_FOLD) | 0]++;
}

export function percentileMs(histograms, fraction) {
  const counts = newHistogram().map((_, bucket) => sum(histograms.map((histogram) => histogram[bucket])));
  let remaining = Math.ceil(sum(counts) * fraction);
  if (remaining === 0) return Number.NaN;
  const bucket = counts.findIndex((count) => {
    remaining -= count;
    return remaining <= 0;
  });
  return Math.exp((bucket + 0.5) / BUCKETS_PER_E_FOLD) / 1e6;
}
