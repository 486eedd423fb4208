// Every replica has the same schedule, and each tick runs on one of them.
import { connect } from "quorlock";
import { clusterOptions } from "./cluster-options.js";

const PERIOD_MS = Number(process.env.PERIOD_MS ?? 10_000);
/** A tick starts this late at most. The replicas' clocks must differ by less. */
const LATE_MS = 2000;

const locks = connect(clusterOptions);
await locks.ready();

async function sendReport(tick) {
  console.log(`ran ${tick}`);
}

async function onTick(dueAt) {
  const tick = new Date(dueAt).toISOString();
  // The lock outlasts the work, so a replica whose timer or clock is late still finds the tick taken.
  const options = { ifAvailable: true, holdAtLeastMs: 2 * LATE_MS };
  await locks.request(`report:${tick}`, options, async (lock) => {
    // After a long pause or outage, another replica may have run this tick and let go of it.
    if (lock && Date.now() < dueAt + LATE_MS) await sendReport(tick);
    else console.log(`skipped ${tick}`);
  });
}

let timer;
function scheduleAfter(time) {
  const dueAt = (Math.floor(time / PERIOD_MS) + 1) * PERIOD_MS;
  timer = setTimeout(() => {
    scheduleAfter(Math.max(dueAt, Date.now()));
    onTick(dueAt).catch((error) => console.error(error.message));
  }, dueAt - Date.now());
}
scheduleAfter(Date.now());

for (const signal of ["SIGTERM", "SIGINT"]) {
  process.once(signal, () => {
    clearTimeout(timer);
    void locks.close();
  });
}
