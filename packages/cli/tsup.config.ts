import { defineConfig } from "tsup";

// Bundled because importing the dependencies file by file would double the time to start.
export default defineConfig({
  entry: { main: "src/main.ts", "check-child": "src/check/child.ts" },
  format: "esm",
  target: "node20",
  splitting: true,
  clean: true,
  removeNodeProtocol: false,
  noExternal: [
    /^(?!esbuild$|@photostructure\/sqlite$|node-pty$|sharp$|bufferutil$|utf-8-validate$)/,
  ],
  external: [
    "esbuild",
    "@photostructure/sqlite",
    "node-pty",
    "sharp",
    "bufferutil",
    "utf-8-validate",
  ],
  // Bundled CommonJS packages still require Node's own modules.
  banner: {
    js: [
      'import { createRequire as createBundleRequire } from "node:module";',
      "const require = createBundleRequire(import.meta.url);",
    ].join("\n"),
  },
});
