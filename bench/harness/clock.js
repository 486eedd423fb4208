/** Milliseconds on the machine's monotonic clock, which all of its processes share. */
export function nowMs() {
  const time = process.hrtime();
  return time[0] * 1e3 + time[1] / 1e6;
}
