// Loading the library as a hundred modules would double what `quorlock run` costs, so the commands are bundled.
import { readdirSync, rmSync } from "node:fs";
import { relative, resolve } from "node:path";
import { build } from "esbuild";

const OUTPUT = "dist/cli";
const UNBUNDLED = /^lab.*\.js$|^text\.js$|replica\.js$/;

/** An `import` would be hoisted and loaded by every command. A `require` waits until its module is used. */
const loadLazily = {
  name: "load-lazily",
  setup(bundler) {
    bundler.onResolve({ filter: /^(commander|ms|node:.*)$/ }, ({ path, namespace }) =>
      namespace === "lazy" ? { path, external: true } : { path, namespace: "lazy" },
    );
    bundler.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};

/** What is large and in one file already is not copied. */
const shareWithLibrary = {
  name: "share-with-library",
  setup(bundler) {
    bundler.onResolve({ filter: /(\/prom-client|\.generated)\.js$/ }, ({ path, resolveDir }) => ({
      path: relative("src/cli", resolve(resolveDir, path)).replaceAll("\\", "/"),
      external: true,
    }));
  },
};

export async function bundleCommands() {
  for (const path of readdirSync(OUTPUT, { recursive: true })) {
    if (/\.[jt]s$/.test(path) && !UNBUNDLED.test(path)) rmSync(`${OUTPUT}/${path}`);
  }
  await build({
    entryPoints: ["src/cli/main.ts", "src/cli/run/watchdog-main.ts"],
    outdir: OUTPUT,
    external: ["./lab/index.js"],
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    minifyWhitespace: true,
    lineLimit: 160,
    plugins: [loadLazily, shareWithLibrary],
  });
}
