import { expect, test } from "vitest";
import { CASES } from "./cases.js";

/** Adds a test for each case. `getManager(context)` gives a LockManager, new or shared, and its caller closes it. */
export function testConformance(getManager) {
  testCases(async (index, name, context) => CASES[index].run(await getManager(context), name));
}

/** The same for a manager that lives elsewhere: `runCase(index, name, context)` runs `CASES[index]` there. */
export function testCases(runCase, titlesLeftOut = []) {
  for (const [index, { title, expected }] of CASES.entries()) {
    if (titlesLeftOut.includes(title)) continue;
    test(title, async (context) => expect(await runCase(index, `case ${index}`, context)).toEqual(expected));
  }
}
