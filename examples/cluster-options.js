/** The examples take their cluster from the same variables as the `quorlock` command. */
export const clusterOptions = {
  voters: process.env.QUORLOCK_VOTERS,
  secret: process.env.QUORLOCK_SECRET,
  // With `self`, this replica votes too.
  self: process.env.QUORLOCK_SELF,
  listen: process.env.QUORLOCK_LISTEN,
  stateDir: process.env.QUORLOCK_STATE_DIR,
};
