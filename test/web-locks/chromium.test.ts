import { build } from "esbuild";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { launchChromium, openBlankPage } from "../support/browser.js";
import { testCases } from "./conformance.js";
import { Model } from "./model.js";
import { expectedLog, programs } from "./programs.js";

// Each frame is a client of its own.
const PAGE_SCRIPT = `
  import { CASES } from "./cases.js";
  import { runProgram } from "./interpreter.js";
  const frame = () => document.body.appendChild(document.createElement("iframe")).contentWindow;
  const managers = [window, frame(), frame()].map((client) => client.navigator.locks);
  window.runCase = (index, name) => CASES[index].run(navigator.locks, name);
  window.run = async (json) => {
    const { program, options } = JSON.parse(json);
    return JSON.stringify(await runProgram(program, managers, options));
  };
`;

let browser = null;
let page = null;
afterAll(() => browser?.close());

async function openPage(context) {
  if (page) return page;
  browser ??= await launchChromium(context);
  const stdin = { contents: PAGE_SCRIPT, resolveDir: import.meta.dirname };
  const { outputFiles } = await build({ stdin, bundle: true, write: false });
  page = await openBlankPage(browser);
  await page.addScriptTag({ content: outputFiles[0].text });
  return page;
}

async function runInChromium(context, program, options) {
  await openPage(context);
  return JSON.parse(await page.evaluate((json) => window.run(json), JSON.stringify({ program, options })));
}

// Chromium 156 departs from the standard in one way: aborting a request does not process the queue, so
// readers that waited only for an aborted writer go on waiting. Those cases are the model's alone.
const READERS_AFTER_ABORT = "readers that waited only for an aborted writer join the holders";
const grantsOnAbort = ({ step, events }) =>
  step.action === "abort" && events.some((event) => event.includes(" gets "));

describe("Chromium conforms", () => {
  testCases(
    async (index, name, context) => {
      await openPage(context);
      return page.evaluate((args) => window.runCase(...args), [index, name]);
    },
    [READERS_AFTER_ABORT],
  );
});

test("random programs do the same on the model and on navigator.locks", async (context) => {
  await openPage(context);
  const property = fc.asyncProperty(programs(), async (program) => {
    const expected = await expectedLog(program);
    fc.pre(!expected.some(grantsOnAbort));
    expect(await runInChromium(context, program, { expected })).toEqual(expected);
  });
  await fc.assert(property, {
    seed: 1,
    numRuns: Number(process.env.WEB_LOCKS_RUNS ?? 100),
    endOnFailure: true,
  });
});

const FAULTY_MODELS = {
  "lets readers pass a waiting writer": class extends Model {
    isGrantable(request) {
      const joinsReaders = this.held.some(({ name, mode }) => name === request.name && mode === "shared");
      return (joinsReaders && request.mode === "shared") || super.isGrantable(request);
    }
  },
  "puts a thief at the back of the queue": class extends Model {
    steal(request) {
      super.steal(request);
      this.queueOf(request.name).push(this.queueOf(request.name).shift());
    }
  },
  "runs the callback of an aborted request": class extends Model {
    runCallback(lock) {
      lock.signal?.removeEventListener("abort", lock.onAbort);
      super.runCallback(Object.assign(lock, { signal: undefined }));
    }
  },
};

test.for(Object.keys(FAULTY_MODELS))("Chromium contradicts a model that %s", async (fault, context) => {
  for (const program of fc.sample(programs(), { seed: 1, numRuns: 100 })) {
    const right = await expectedLog(program);
    const expected = await expectedLog(program, { model: new FAULTY_MODELS[fault]() });
    if (right.some(grantsOnAbort) || JSON.stringify(expected) === JSON.stringify(right)) continue;
    return expect(await runInChromium(context, program, { expected, timeoutMs: 200 })).not.toEqual(expected);
  }
  expect.unreachable("No program shows the fault.");
});
