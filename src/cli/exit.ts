import { constants } from "node:os";

/** From sysexits.h and the shell. */
export const EXIT = {
  failed: 1,
  usage: 64,
  noQuorum: 69,
  internal: 70,
  lost: 75,
  refused: 77,
  cannotServe: 78,
  notExecutable: 126,
  notFound: 127,
} as const;

/** Ends a command with one line on standard error. */
export class Failure extends Error {
  constructor(
    readonly exitCode: number,
    message: string,
  ) {
    super(message);
  }
}

export const usageError = (message: string): Failure => new Failure(EXIT.usage, message);

export const exitCodeOfSignal = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];
