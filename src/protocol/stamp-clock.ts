import { MAX_CLOCK_LEAD_US } from "./limits.js";

/** A Lamport clock that never runs behind the wall clock, in microseconds. */
export class StampClock {
  private value = 0;

  read(wallUs: number): number {
    if (wallUs > this.value) this.value = wallUs;
    return this.value;
  }

  /** Every later reading is above `stamp`. */
  pass(stamp: number): void {
    if (stamp >= this.value) this.value = stamp + 1;
  }

  /** Takes over a peer's reading without ticking, so that pings alone move nothing. */
  reach(reading: number): void {
    if (reading > this.value) this.value = reading;
  }

  isPlausible(reading: number, wallUs: number): boolean {
    return reading <= this.read(wallUs) + MAX_CLOCK_LEAD_US;
  }
}
