import { expect, test } from "vitest";
import { cyclicBase } from "../../src/quorum/index.js";
import { range } from "./sets.js";

function covers(base, modulus) {
  const seen = new Uint8Array(modulus);
  for (const a of base) for (const b of base) seen[(a - b + modulus) % modulus] = 1;
  return !seen.includes(0);
}

test("the check for a cover can fail", () => {
  expect(covers([0, 1, 2], 7)).toBe(false);
});

test("every size of cluster gets a small cover that ascends from 0", () => {
  const faulty = range(10_000)
    .map((index) => index + 1)
    .filter((voters) => {
      const base = cyclicBase(voters);
      const ascends = base[0] === 0 && base.every((offset, index) => offset < (base[index + 1] ?? voters));
      return !ascends || !covers(base, voters) || (voters > 150 && base.length > 1.275 * Math.sqrt(voters));
    });
  expect(faulty).toEqual([]);
});

test("every prime power gives a projective plane", () => {
  const orders = [2, 3, 4, 5, 7, 8, 9, 11, 13, 16, 17, 19, 23, 25, 27, 29, 31, 32, 37, 41, 43, 47, 49];
  orders.push(53, 59, 61, 64, 67, 71, 73, 79, 81, 83, 89, 97);
  expect(orders.map((q) => cyclicBase(q * q + q + 1).length)).toEqual(orders.map((q) => q + 1));
});

test("the two smallest planes are the textbook's", () => {
  expect(cyclicBase(7)).toEqual([0, 1, 3]);
  expect(cyclicBase(13)).toEqual([0, 1, 3, 9]);
});

test("Wichmann rulers have their known sizes", () => {
  const sizes = [100, 200, 500, 1000, 2000, 5000, 10_000].map((voters) => cyclicBase(voters).length);
  expect(sizes).toEqual([12, 17, 27, 39, 55, 87, 122]);
});

test("up to 79 voters the size is the smallest known to be possible", () => {
  // The last N of each size's unbroken run, and the N that depart from the runs.
  const lastOfSize = [1, 3, 7, 13, 19, 28, 37, 51, 65, 79];
  const exceptions = { 21: 5, 31: 6, 39: 7, 57: 8, 73: 9 };
  const counts = range(79).map((index) => index + 1);
  const smallest = (voters) => exceptions[voters] ?? lastOfSize.findIndex((last) => voters <= last) + 1;
  expect(counts.map((voters) => cyclicBase(voters).length)).toEqual(counts.map(smallest));
});
