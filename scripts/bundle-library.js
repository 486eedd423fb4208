// Loading the library as a hundred modules takes about as long as Node takes to start, so it ships as a few.
import { readdirSync, rmSync } from "node:fs";
import { relative, resolve } from "node:path";
import { build } from "esbuild";

const LARGE = /(\bprom-client|\.generated)\.js$/;

/** What is large and in one file already is not copied into a bundle that is made from `folder`. */
export const keepLargeFiles = (folder) => ({
  name: "keep-large-files",
  setup(bundler) {
    bundler.onResolve({ filter: LARGE }, ({ path, resolveDir }) => ({
      path: `./${relative(folder, resolve(resolveDir, path)).replaceAll("\\", "/")}`,
      external: true,
    }));
  },
});

export async function bundleLibrary() {
  for (const path of readdirSync("dist", { recursive: true })) {
    if (path.endsWith(".js") && !path.startsWith("cli") && !LARGE.test(path)) rmSync(`dist/${path}`);
  }
  await build({
    entryPoints: ["src/index.ts", "src/classic.ts", "src/lab.ts"],
    outdir: "dist",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    packages: "external",
    plugins: [keepLargeFiles("src")],
  });
}
