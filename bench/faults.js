// What each fault costs with three voters and default settings, beside its target.
import { PAUSES, QUICK_RESTARTS, SLOW_RESTARTS } from "./faults/cases.js";
import { printRow, runCommand, withFleet } from "./harness/fleet.js";
import { duration } from "./harness/format.js";

const TRIALS = 2;

function report([what, targetMs], trials) {
  const ms = Math.max(...trials.map((trial) => trial.ms));
  const isKept = trials.every((trial) => trial.isKept !== false);
  const hasHold = "isKept" in trials[0];
  const result = `${duration(ms)}${hasHold ? `, hold ${isKept ? "kept" : "LOST"}` : ""}`;
  const target = [targetMs && `< ${duration(targetMs)}`, hasHold && "kept"].filter(Boolean).join(", ");
  printRow(what, result, target, isKept && ms < (targetMs ?? Infinity));
}

const measure = ([, , settings, inflict]) => withFleet(settings, inflict);

await runCommand(async () => {
  console.log(
    `Three voters on loopback, default settings. The worst of ${TRIALS} trials; one for a restart.\n`,
  );
  printRow("Fault", "Measured", "Target");
  for (const fault of PAUSES) {
    const trials = [];
    for (let trial = 0; trial < TRIALS; trial++) trials.push(await measure(fault));
    report(fault, trials);
  }
  for (const fault of QUICK_RESTARTS) report(fault, [await measure(fault)]);
  const results = await Promise.all(SLOW_RESTARTS.map(measure));
  for (const [index, fault] of SLOW_RESTARTS.entries()) report(fault, [results[index]]);
});
