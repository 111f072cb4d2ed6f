#!/usr/bin/env node
// Committed, so that npm can link the command before anything is built.
import Module from "node:module";
import { isAbsolute, join } from "node:path";

// From Node 22 on, a host's later starts reuse the compiled code. It is kept with the user's other
// caches, since in Node's default place, the shared temporary folder, others could plant code.
const caches = process.env.XDG_CACHE_HOME || join(process.env.HOME ?? "", ".cache");
if (process.argv.includes("serve") && isAbsolute(caches)) {
  Module.enableCompileCache?.(join(caches, "holdfast"));
}

const { main } = await import("../dist/main.js");

await main(process.argv.slice(2));
