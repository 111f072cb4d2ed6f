// Before OpenClaw had subpaths, its root exported all of these.
export * from "./core.js";
export * from "./error-runtime.js";
export * from "./json-store.js";
export * from "./media-mime.js";
export * from "./routing.js";
export { createPluginRuntimeStore } from "./runtime-store.js";
export { runPluginCommandWithTimeout } from "./sandbox/run-command.js";
export { resolvePreferredOpenClawTmpDir } from "./sandbox/temp-workspace.js";
export * from "./secret-input.js";
export { isRecord } from "./string-coerce-runtime.js";
export { readBooleanParam } from "./tool-params.js";
export * from "./utilities.js";
export * from "./webhooks.js";
