import { serve } from "../../dist/index.js";

/** A short first run that stops cleanly spares the real one its first recovery. */
export async function primeVoters(configs) {
  const voters = configs.map((config) => serve({ ...config, leaseMs: 100 }));
  await Promise.all(voters.map((voter) => voter.ready()));
  await Promise.all(voters.map((voter) => voter.close()));
}
