import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Runs the built `quorlock lab play` until `stop`. */
export async function servePlayground() {
  const child = spawn(process.execPath, [CLI, "lab", "play"], { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill();
    await exited;
  };
  for await (const line of createInterface(child.stdout)) return { url: /http\S+/.exec(line)[0], stop };
  throw new Error("lab play ended without an address");
}
