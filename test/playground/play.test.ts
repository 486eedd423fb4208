import { spawnSync } from "node:child_process";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CLI, servePlayground } from "./serve.js";

let server: Awaited<ReturnType<typeof servePlayground>>;
beforeAll(async () => {
  server = await servePlayground();
});
afterAll(() => server.stop());

test("it serves the page on loopback, and nothing else", async () => {
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
  const page = await fetch(`${server.url}?from=slides`);
  expect(page.headers.get("content-type")).toMatch(/^text\/html/);
  expect(await page.text()).toContain("playground.js");
  expect((await fetch(`${server.url}..%2Flab.js`)).status).toBe(404);
  expect((await fetch(server.url, { method: "POST" })).status).toBe(405);
});

test("the script, with its worker, is under 150 kB gzipped", async () => {
  const script = await (await fetch(`${server.url}playground.js`)).arrayBuffer();
  expect(script.byteLength).toBeGreaterThan(50_000);
  expect(gzipSync(script).length).toBeLessThan(150_000);
});

test("a port that is taken or impossible is a usage error", () => {
  for (const [port, message] of [
    [new URL(server.url).port, /already in use.*Choose another --port/],
    ["70000", /from 0 to 65535/],
  ]) {
    const { status, stderr } = spawnSync(process.execPath, [CLI, "lab", "play", "--port", port], {
      encoding: "utf8",
      timeout: 50_000,
    });
    expect(stderr).toMatch(message);
    expect(status).toBe(64);
  }
});
