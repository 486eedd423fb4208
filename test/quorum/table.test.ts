import { expect, test } from "vitest";
import { parseQuorumTable } from "../../src/quorum/index.js";

test.each([
  "R1 = {1, 2}\nR2 = {2, 3}\nR3 = {3, 1}\n",
  "\ufeffMy quorums\r\n\r\nS3={3,1} # 3 is last\r\nS1={1,2}\r\nS2={2,3}.",
  "R₁ = {P₁, P₂}, R₂ = {P₂, P₃}, R₃ = {P₃, P₁}",
  "Process 1: 1 2\nProcess 2:\u00a02 3\nProcess 3: 3 1",
  "R(1) -> [1, 2]\nR(2) -> [2, 3]\nR(3) -> [3, 1]",
  "1\t2\r2\t3\r3\t1",
  "P1 P2\nP2 P3\nP3 P1",
  'set;first;second\n"R1";"1";"2";\n"R2";"2";"3";\n"R3";"3";"1";\n;;;',
  "```json\n// For 3 sites\n[[1, 2], [2, 3], [3, 1]]\n```",
  "{{1,2},{2,3},{3,1}}",
  "\ufeff[[1, 2], [2, 3], [3, 1]]",
  '{ "voters": 3, "quorums": [[1, 2], [2, 3], [3, 1]] }',
  '{ "R2": [2, 3], "R1": ["1", "2"], "R3": [3, 1] }',
])("reads %j", (text) => {
  expect(parseQuorumTable(text)).toEqual([
    [0, 1],
    [1, 2],
    [2, 0],
  ]);
});

test.each([
  ["", /no sets/],
  ["1 2\n2 3\n3 4\n4 1", /R1 = \{1, 2\} and R3 = \{3, 4\} do not meet/],
  ["0 1\n1 2\n2 0", /Line 1: processes are numbered from 1/],
  ["1 2\n\n2 3", /Line 3 names process 3, but the sets end at 2/],
  ["R1: 1\nR1: 1", /Line 2 gives process 1 a second set/],
  ["1,1,2\n2,2,1", /Line 1 lists process 1 twice/],
  ["R1 = {}", /Line 1: the set is empty/],
  ["R1 = {1,\n2}\nR3 = {1}", /Line 2 does not say whose set it is/],
  ["member1,member2\n1,2\n1,2", /Line 1: "member1" is not a process number/],
  ["1 -2", /"-2" is not a process number/],
  ["1 \u001b2", /"\ufffd2" is not a process number/],
  ["[[1.5]]", /Set 1: "1.5" is not a process number/],
  ["[[1], 1]", /Set 2 must be an array/],
  ["[[1],", /not valid JSON/],
  ["[[\u001b]]", /^\P{C}*not valid JSON\P{C}*$/u],
])("refuses %j", (text, message) => {
  expect(() => parseQuorumTable(text)).toThrow(message);
});

test("refuses more sets than the limit", () => {
  expect(() => parseQuorumTable("1\n".repeat(10_001))).toThrow(/the limit is 10000/);
});
