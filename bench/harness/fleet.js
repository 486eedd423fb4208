import { randomBytes } from "node:crypto";
import { serve } from "../../dist/index.js";
import { Fleet } from "../../test/support/fleet.js";
import { primeEach } from "../../test/support/priming.js";
import { cleanUp, freePorts, loopback, temporaryFolder } from "./processes.js";

const fleets = new Set();
const freeAddresses = async (count) => (await freePorts(count)).map(loopback).sort();

/** Runs `measure` with voters that vote. Every setting that is not given has its default. */
export async function withFleet({ size = 3, embedded, proxied, launch, ...more }, measure) {
  const secret = randomBytes(32).toString("hex");
  const options = { voters: await freeAddresses(size), secret, stateDir: temporaryFolder(), ...more };
  await primeEach(
    serve,
    options.voters.map((self) => ({ ...options, self })),
  );
  const fleet = new Fleet(options, { embedded });
  fleets.add(fleet);
  try {
    if (proxied) await fleet.addProxies(await freeAddresses(size));
    await fleet.start(() => launch);
    return await measure(fleet);
  } finally {
    await fleet.close();
    fleets.delete(fleet);
  }
}

/** Runs a command's `main`, and leaves no process or folder behind, also on Ctrl-C. */
export async function runCommand(main) {
  const end = () => Promise.all([...fleets].map((fleet) => fleet.close())).then(cleanUp);
  let interruption;
  for (const [signal, code] of Object.entries({ SIGINT: 130, SIGTERM: 143 })) {
    process.on(signal, () => {
      interruption ??= end().then(() => process.exit(code));
    });
  }
  try {
    await main();
  } finally {
    await (interruption ?? end());
  }
}

/** Prints one line of a table of results beside their targets. `isMet` is undefined where there is none. */
export function printRow(what, result, target = "", isMet = undefined) {
  const verdict = { true: "met", false: "MISSED" }[isMet] ?? "";
  console.log(`${what.padEnd(62)}${result.padStart(24)}  ${target.padEnd(20)}${verdict}`.trimEnd());
  if (isMet === false) process.exitCode = 1;
}
