import { LabError } from "../input.js";

/** A deep copy of a machine's data that keeps classes, shared references and cycles. `constants` are not copied. */
export function copyState<T>(value: T, constants?: ReadonlySet<object>): T {
  return copy(value, new Copies(constants)) as T;
}

class Copies extends Map<object, unknown> {
  constructor(readonly constants: ReadonlySet<object> | undefined) {
    super();
  }
}

function copy(value: unknown, copies: Copies): unknown {
  if (typeof value !== "object" || value === null || copies.constants?.has(value)) return value;
  const known = copies.get(value);
  if (known) return known;
  if (Array.isArray(value)) {
    const list: unknown[] = [];
    copies.set(value, list);
    for (const item of value) list.push(copy(item, copies));
    return list;
  }
  if (value instanceof Map) {
    const map = new Map();
    copies.set(value, map);
    for (const [key, item] of value) map.set(copy(key, copies), copy(item, copies));
    return map;
  }
  if (value instanceof Set) {
    const set = new Set();
    copies.set(value, set);
    for (const item of value) set.add(copy(item, copies));
    return set;
  }
  if (ArrayBuffer.isView(value)) {
    const numbers = (value as Uint8Array).slice();
    copies.set(value, numbers);
    return numbers;
  }
  const object = Object.create(Object.getPrototypeOf(value)) as Record<string, unknown>;
  copies.set(value, object);
  for (const key of Object.keys(value)) object[key] = copy((value as Record<string, unknown>)[key], copies);
  return object;
}

/**
 * Text that is equal for two values only if no handler could tell them apart.
 * The order of a Map or Set counts, since a handler can see it; the order of fields does not.
 */
export function fingerprint(value: unknown): string {
  const parts: string[] = [];
  write(value, parts, new Map());
  return parts.join(",");
}

function write(value: unknown, parts: string[], seen: Map<object, number>): void {
  if (typeof value === "function" || typeof value === "symbol") {
    throw new LabError(`A machine's state must be data, but it holds a ${typeof value}. Make it a method.`);
  }
  if (typeof value !== "object" || value === null) {
    parts.push(typeof value === "string" ? JSON.stringify(value) : String(value));
    return;
  }
  const reference = seen.get(value);
  if (reference !== undefined) {
    parts.push(`@${reference}`);
    return;
  }
  seen.set(value, seen.size);
  parts.push(`${value.constructor?.name}(`);
  if (value instanceof Map) {
    for (const [key, item] of value) {
      write(key, parts, seen);
      write(item, parts, seen);
    }
  } else if (Array.isArray(value) || value instanceof Set || ArrayBuffer.isView(value)) {
    for (const item of value as Iterable<unknown>) write(item, parts, seen);
  } else {
    for (const key of Object.keys(value).sort()) {
      parts.push(key);
      write((value as Record<string, unknown>)[key], parts, seen);
    }
  }
  parts.push(")");
}

/** A rough cost of one interned value beyond its text: its objects, and its entries in maps. */
const BYTES_PER_VALUE = 400;
const BYTES_PER_CHARACTER = 3;

/** Numbers values from 0, giving equal values the same number. A value must not change once it has one. */
export class Interner<T> {
  /** An estimate of the memory held. */
  bytes = 0;
  private readonly values: T[] = [];
  private readonly ids = new Map<string, number>();

  id(value: T, key: string = fingerprint(value)): number {
    let id = this.ids.get(key);
    if (id === undefined) {
      id = this.values.push(value) - 1;
      this.ids.set(key, id);
      this.bytes += BYTES_PER_VALUE + BYTES_PER_CHARACTER * key.length;
    }
    return id;
  }

  get(id: number): T {
    return this.values[id] as T;
  }
}
