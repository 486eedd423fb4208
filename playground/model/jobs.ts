import { useEffect, useState } from "preact/hooks";
import type {
  CheckOptions,
  CheckResult,
  CompareOptions,
  Comparison,
  ElectionComparison,
  Progress,
} from "../../src/lab.js";
import LabWorker from "./worker.js?worker&inline";

export type Job = { kind: "check"; options: CheckOptions } | { kind: "compare"; options: CompareOptions };

interface Results {
  check: CheckResult;
  compare: { rows: Comparison[]; elections: ElectionComparison[] };
}

export interface Reply<Result> {
  progress?: Progress;
  result?: Result;
  error?: string;
}

/** Runs a job in a worker, and returns its latest reply. Another job, or none, cancels it. */
export function useJob<Kind extends Job["kind"]>(job: (Job & { kind: Kind }) | undefined) {
  const [latest, setLatest] = useState<{ job: Job; reply: Reply<Results[Kind]> }>();
  useEffect(() => {
    if (!job) return;
    const worker = new LabWorker();
    worker.onmessage = ({ data: reply }: MessageEvent<Reply<Results[Kind]>>) => {
      setLatest({ job, reply });
      if (!reply.progress) worker.terminate();
    };
    worker.onerror = ({ message }) => setLatest({ job, reply: { error: `The worker failed: ${message}` } });
    worker.postMessage(job);
    return () => worker.terminate();
  }, [job]);
  return latest && latest.job === job ? latest.reply : {};
}
