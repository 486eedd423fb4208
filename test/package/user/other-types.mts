export type Entries = [typeof import("quorlock/classic"), typeof import("quorlock/lab")];
