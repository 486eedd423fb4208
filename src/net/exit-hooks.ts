import { flushAll } from "./connection.js";

const hooks = new Set<() => void>();

function runHooks(): void {
  for (const hook of hooks) hook();
  flushAll();
}

/** Runs `hook` when the process ends, until the returned function is called. No listener outlives the last. */
export function onExit(hook: () => void): () => void {
  if (hooks.size === 0) process.on("exit", runHooks);
  hooks.add(hook);
  return () => {
    if (hooks.delete(hook) && hooks.size === 0) process.off("exit", runHooks);
  };
}
