/** For `Replica.run`: campaigns until told "resign". A term ends `windDownMs` after its signal aborts. */
export function campaign({ locks, say, told, sleep }, windDownMs = 0) {
  const resignation = new AbortController();
  told("resign").then(() => resignation.abort());
  return locks.elect(
    "leader",
    { value: process.pid, signal: resignation.signal },
    async ({ token, signal }) => {
      say("leading", { token });
      if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
      if (windDownMs > 0) await sleep(windDownMs);
      say("finished");
    },
  );
}
