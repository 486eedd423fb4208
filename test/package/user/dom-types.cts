import { local } from "quorlock";

export const standard: LockManager = local();
