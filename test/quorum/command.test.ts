import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";

const folder = mkdtempSync(join(tmpdir(), "quorlock-quorums-"));
afterAll(() => rmSync(folder, { recursive: true }));

const main = join(import.meta.dirname, "../../dist/cli/main.js");
const quorums = (...args) =>
  spawnSync(process.execPath, [main, "lab", "quorums", ...args], { encoding: "utf8", cwd: folder });

test("the JSON for 13 processes has the textbook's sets, and is itself a table", () => {
  const { stdout } = quorums("13", "--json");
  const report = JSON.parse(stdout);
  expect(report.quorums[0]).toEqual([1, 2, 4, 10]);
  expect(report).toMatchObject({ load: 4 / 13, failuresSurvived: { atLeast: 3, atMost: 3 } });
  writeFileSync(join(folder, "13.json"), stdout);
  expect(quorums("--table", "13.json", "--json").stdout).toBe(stdout);
});

test("majorities survive any minority", () => {
  expect(quorums("7", "--majority").stdout).toMatch(/R7 = \{1, 2, 3, 7\}\nAny 4 of the 7.*survived: 3\n$/s);
});

test("a safe but uneven table passes, with the conditions that it misses", () => {
  writeFileSync(join(folder, "uneven.txt"), "R1 = {1, 2, 3}\nR2 = {2, 3}\nR3 = {3}\n");
  const { stdout, status } = quorums("--table", "uneven.txt");
  expect(stdout).toMatch(/yes +Every two sets meet.*NO +All sets have the same size \(1 to 3\).*100.0%/s);
  expect(status).toBe(0);
});

test.each([
  [["seven"], /whole number from 1 to 10000, not "seven"/],
  [["--table", "absent.txt"], /Cannot read the table "absent.txt"/],
  [["--table", "apart.txt"], /R1 = \{1\} and R2 = \{2\} do not meet/],
  [["3", "--table", "two.txt"], /N is 3, but the table has sets for 2/],
])("%j is a usage error", (args, message) => {
  writeFileSync(join(folder, "apart.txt"), "1\n2\n");
  writeFileSync(join(folder, "two.txt"), "1 2\n1 2\n");
  expect(quorums(...args)).toMatchObject({ status: 64, stdout: "", stderr: expect.stringMatching(message) });
});
