/** How many tokens past its lowest a grant reserves. */
export const TOKEN_RANGE = 65_536;

/** A voter's bounds on fencing tokens: all that were used are at or below a floor, all offered below a ceiling. */
export class Tokens {
  floor: number;
  /** The greatest token offered, or heard of while recovering. */
  private highest = 0;
  /** The greatest token that waits for the disk. */
  private wanted = 0;
  /** On disk. It starts at 0 whatever the file says: nothing is granted before the first write. */
  private ceiling = 0;
  private saving: number | undefined = undefined;

  constructor(
    savedCeiling: number,
    private readonly leadUs: number,
  ) {
    this.floor = savedCeiling;
  }

  get isSaving(): boolean {
    return this.saving !== undefined;
  }

  get greatest(): number {
    return Math.max(this.floor, this.highest);
  }

  hear(high: number): void {
    if (high > this.highest) this.highest = high;
  }

  /** False if tokens up to `high` must wait for a higher ceiling. */
  reserve(high: number): boolean {
    if (high <= this.ceiling) {
      this.hear(high);
      return true;
    }
    this.wanted = Math.max(this.wanted, high);
    return false;
  }

  /** True once half of the lead is used up, so that grants seldom wait for the disk. */
  isRunningOut(wallUs: number): boolean {
    return this.needed(wallUs) + this.leadUs / 2 > this.ceiling;
  }

  /** The ceiling to write. The floor gets no lead, or each restart would add one. */
  beginSave(wallUs: number): number {
    this.saving = Math.max(this.needed(wallUs) + this.leadUs, this.floor, this.ceiling);
    return this.saving;
  }

  endSave(succeeded: boolean): void {
    if (succeeded && this.saving !== undefined) this.ceiling = this.saving;
    this.saving = undefined;
  }

  private needed(wallUs: number): number {
    return Math.max(wallUs + TOKEN_RANGE, this.highest, this.wanted);
  }
}
