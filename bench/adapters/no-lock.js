export const open = () => ({ operations: { request: () => async (_name, section) => section() } });
