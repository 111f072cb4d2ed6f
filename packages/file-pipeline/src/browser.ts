export type * from "./types/wire.js";
