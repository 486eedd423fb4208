// Every period is a share of the lease L. The first two leave room for clock rates that differ by 10%.

/** A pong keeps votes valid this long after its ping left; the voter waits a whole L. */
export const VALID = 0.8;
/** A ticket enters only on votes this recent; the voter overrides a grantee only after OVERRIDE_SILENCE. */
export const FRESH = 0.3;
export const OVERRIDE_SILENCE = 0.4;
/** A try gives up on a grantee that has been silent this long. */
export const TRY_SILENCE = 0.2;
export const PING = 0.1;
/** Pings quicken while a ticket waits, so that a frozen voter is noticed early. */
export const PING_WHILE_WAITING = 0.04;
/** How long a suspected voter's connection is kept: a new one can still save the votes. */
export const HANG_UP = 0.3;
