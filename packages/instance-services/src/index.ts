export * from "./plugin.js";
export type * from "./types/port.js";
export type * from "./types/wire.js";
