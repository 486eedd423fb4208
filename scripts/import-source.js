import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** Loads a file of `src`, for what no entry point exports. */
export async function importSource(path, plugins = []) {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL(`../src/${path}`, import.meta.url))],
    bundle: true,
    format: "esm",
    write: false,
    logLevel: "error",
    plugins,
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}
