// A voter in a process of its own.
import { serve } from "../../dist/index.js";
import { usageWith } from "./usage.js";

let voter;

export async function open(options) {
  voter = serve(options);
  await voter.ready();
}

export const usage = () => usageWith(voter.stats());
