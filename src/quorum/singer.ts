import { isDifferenceCover } from "./cover.js";

/**
 * A line of the projective plane with this many points, if that is q² + q + 1 for a prime power q.
 * The line is where a third-order recurrence over GF(q) is zero, for a primitive choice of coefficients.
 */
export function singerSet(points: number): number[] | undefined {
  const order = Math.floor(Math.sqrt(points));
  const prime = order * order + order + 1 === points ? primeOf(order) : undefined;
  if (prime === undefined) return undefined;
  const field = new FiniteField(prime, order);
  for (let a = 0; a < order; a++) {
    for (let b = 0; b < order; b++) {
      for (let c = 1; c < order; c++) {
        const zeros = zerosOfRecurrence(field, [a, b, c], points);
        if (zeros.length === order + 1 && isDifferenceCover(zeros, points)) return zeros;
      }
    }
  }
  throw new Error(`GF(${order}) has a primitive cubic, but none was found.`);
}

/** The prime of which `order` is a power, if any. */
function primeOf(order: number): number | undefined {
  if (order < 2) return undefined;
  let prime = 2;
  while (order % prime !== 0) prime++;
  let rest = order;
  while (rest % prime === 0) rest /= prime;
  return rest === 1 ? prime : undefined;
}

function zerosOfRecurrence(field: FiniteField, [a, b, c]: [number, number, number], terms: number): number[] {
  const zeros: number[] = [];
  let [x, y, z] = [0, 0, 1];
  for (let index = 0; index < terms; index++) {
    if (x === 0) zeros.push(index);
    // Two zeros in a row mean that the pattern has begun to repeat, too early for a plane.
    if (index > 0 && x === 0 && y === 0) return [];
    const next = field.add(field.add(field.multiply(a, z), field.multiply(b, y)), field.multiply(c, x));
    x = y;
    y = z;
    z = next;
  }
  return zeros;
}

/** An element is a polynomial over GF(prime), written as a number whose digits are its coefficients. */
class FiniteField {
  private readonly powers: number[] = [];
  private readonly logarithms: number[] = [];

  constructor(
    private readonly prime: number,
    private readonly order: number,
  ) {
    for (let overflow = 1; this.powers.length !== order - 1; overflow++)
      this.powers = this.powersOfX(overflow);
    for (const [exponent, element] of this.powers.entries()) this.logarithms[element] = exponent;
  }

  add(a: number, b: number): number {
    let sum = 0;
    for (let place = 1; place < this.order; place *= this.prime) {
      sum += ((Math.floor(a / place) + Math.floor(b / place)) % this.prime) * place;
    }
    return sum;
  }

  multiply(a: number, b: number): number {
    if (a === 0 || b === 0) return 0;
    const exponent = (this.logarithms[a] as number) + (this.logarithms[b] as number);
    return this.powers[exponent % (this.order - 1)] as number;
  }

  /** The cycle 1, x, x², … when the first power too high to write equals `overflow`; empty if it never closes. */
  private powersOfX(overflow: number): number[] {
    const powers: number[] = [];
    let element = 1;
    while (powers.length < this.order) {
      powers.push(element);
      const shifted = element * this.prime;
      element = shifted % this.order;
      for (let carry = Math.floor(shifted / this.order); carry > 0; carry--)
        element = this.add(element, overflow);
      if (element === 1) return powers;
    }
    return [];
  }
}
