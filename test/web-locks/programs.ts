import fc from "fast-check";
import { runProgram } from "./interpreter.js";
import { Model } from "./model.js";

const weighted = (...choices) => fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const oneOf = (weights) =>
  weighted(...Object.entries(weights).map(([value, weight]) => [weight, fc.constant(value)]));

const mode = oneOf({ exclusive: 1, shared: 1 });
const signal = oneOf({ live: 6, "aborted-before": 1, "aborted-just-after": 2 });
const options = weighted(
  [8, fc.record({ mode })],
  [5, fc.record({ mode, signal })],
  [4, fc.record({ mode, ifAvailable: fc.constant(true) })],
  [2, fc.constant({ steal: true })],
  // Any mixture, most of which are errors.
  [1, fc.record({ mode, signal, ifAvailable: fc.boolean(), steal: fc.boolean() }, { requiredKeys: [] })],
);

/** A writer leaves the queue between two readers, which chance alone seldom brings about. */
function writerGivesUp(clients) {
  const requests = [{ mode: "shared" }, { mode: "exclusive", signal: "live" }, { mode: "shared" }].map(
    (options, index) => ({
      action: "request",
      client: clients[index],
      name: "a",
      options,
      callback: "holds",
    }),
  );
  return [...requests, { action: "abort", pick: 0, withReason: true }];
}

/** Random programs for `runProgram`. Every part of a program is a program too, so that failures shrink. */
export function programs({ clients = 3, maxSteps = 30 } = {}) {
  const client = fc.nat(clients - 1);
  const pick = fc.nat(11);
  const step = (action, fields) => fc.record({ action: fc.constant(action), ...fields });
  const name = oneOf({ a: 24, b: 6, "-a": 1 });
  const callback = oneOf({ holds: 6, returns: 1, throws: 1 });
  const steps = weighted(
    [10, step("request", { client, name, options, callback })],
    [5, step("finish", { pick, outcome: oneOf({ resolves: 3, rejects: 1 }) })],
    [2, step("abort", { pick, withReason: fc.boolean() })],
    [1, step("query", { client })],
  );
  const opening = weighted([4, fc.constant([])], [1, fc.tuple(client, client, client).map(writerGivesUp)]);
  return fc
    .tuple(opening, fc.array(steps, { minLength: 1, maxLength: maxSteps, size: "max" }))
    .map((parts) => parts.flat());
}

/** What the standard says that this program does. `snapshots` must be as in the run that is compared. */
export function expectedLog(program, { clients = 3, snapshots, model = new Model() } = {}) {
  const managers = Array.from({ length: clients }, () => model.client());
  return runProgram(program, managers, { snapshots, settle: () => model.idle() });
}
