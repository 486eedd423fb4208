import { connect, type Lock, QuorlockError, serve } from "quorlock";

export async function useTypes(voters: string[], secret: string | undefined): Promise<number> {
  await using voter = serve({ voters, secret, self: voters[0] });
  await using locks = connect({ voters, secret });
  await using handle = await locks.acquire("a");
  await voter.ready();
  // @ts-expect-error A try may give null.
  await locks.request("b", { ifAvailable: true }, (lock) => lock.token);
  // @ts-expect-error There is no such mode.
  await locks.acquire("c", { mode: "read" });
  return handle.token + (await locks.request("d", async (lock: Lock) => lock.token));
}

export const isLost = (error: unknown): boolean =>
  error instanceof QuorlockError && error.code === "QUORLOCK_LOST";
