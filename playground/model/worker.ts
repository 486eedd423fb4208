import { check, compare, compareElections } from "../../src/lab.js";
import type { Job, Reply } from "./jobs.js";

const PROGRESS_EVERY_MS = 100;

const reply = (message: Reply<unknown>) => postMessage(message);

function work(job: Job) {
  if (job.kind === "compare") return { rows: compare(job.options), elections: compareElections(job.options) };
  let reportedAtMs = 0;
  return check(job.options, (progress) => {
    if (performance.now() - reportedAtMs < PROGRESS_EVERY_MS) return;
    reportedAtMs = performance.now();
    reply({ progress });
  });
}

addEventListener("message", ({ data }: MessageEvent<Job>) => {
  try {
    reply({ result: work(data) });
  } catch (error) {
    reply({ error: (error as Error).message });
  }
});
