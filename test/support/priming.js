/**
 * Leaves a clean stop's state file for each of these voters, so that its next start votes at once. `serve` is the
 * source's for the tests, and the built package's for the benchmarks.
 */
export async function primeEach(serve, configs) {
  // One at a time, since voters that recover together all dial each other.
  for (const config of configs) {
    const voter = serve({ ...config, leaseMs: 100 });
    await voter.ready().finally(() => voter.close());
  }
}
