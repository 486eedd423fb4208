// Prints the lab's speed. Each case runs in a process of its own, so that its peak memory is its own.
import { execFileSync } from "node:child_process";
import { check, simulate } from "../dist/lab.js";

const cases = {
  "check ricart-agrawala, N=4": () => check({ algorithm: "ricart-agrawala", nodes: 4 }),
  "check maekawa, N=4": () => check({ algorithm: "maekawa", nodes: 4 }),
  "simulate ricart-agrawala, N=31": () =>
    simulate({ algorithm: "ricart-agrawala", nodes: 31, entries: 2000 }),
  "simulate maekawa, N=31, random delays": () =>
    simulate({ algorithm: "maekawa", nodes: 31, entries: 5000, distribution: "exponential" }),
  "simulate token-ring, N=31": () => simulate({ algorithm: "token-ring", nodes: 31, entries: 30_000 }),
  "simulate maekawa, N=1,057": () => simulate({ algorithm: "maekawa", nodes: 1057 }),
};

function measure(name) {
  const result = cases[name]();
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  const cpuSeconds = (userCPUTime + systemCPUTime) / 1e6;
  const count = result.states ?? result.events;
  return {
    result: result.verdict ?? result.outcome,
    "states or events": count,
    seconds: Number(process.uptime().toFixed(2)),
    "CPU seconds": Number(cpuSeconds.toFixed(2)),
    "per CPU second": Math.round(count / cpuSeconds),
    "peak MB": Math.round(maxRSS / 1024),
  };
}

const [, script, only] = process.argv;
if (only) {
  console.log(JSON.stringify(measure(only)));
} else {
  const rows = Object.keys(cases).map((name) => [
    name,
    JSON.parse(execFileSync(process.execPath, [script, name])),
  ]);
  console.table(Object.fromEntries(rows));
  if (rows.some(([, { result }]) => result !== "clean" && result !== "completed")) process.exitCode = 1;
}
