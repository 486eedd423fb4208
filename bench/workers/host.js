// The entry point of every worker process: answers the parent's calls to the exports of one module.
const loading = import(`./${process.argv[2]}.js`);

process.on("message", async ({ id, method, argument }) => {
  try {
    process.send({ id, value: await (await loading)[method](argument) });
  } catch (error) {
    process.send({ id, error: String(error?.message ?? error) });
  }
});
process.on("disconnect", () => process.exit());
process.on("SIGTERM", () => process.exit());
