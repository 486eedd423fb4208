import { defineConfig } from "vite";

// One classic script with the worker inside, because browsers load no module from a file: address.
export default defineConfig({
  root: import.meta.dirname,
  logLevel: "warn",
  build: {
    outDir: "../dist/playground",
    emptyOutDir: true,
    // The first to know light-dark(), which the theme switch relies on.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    reportCompressedSize: false,
    lib: {
      entry: "main.tsx",
      formats: ["iife"],
      name: "playground",
      fileName: () => "playground.js",
      cssFileName: "playground",
    },
  },
});
