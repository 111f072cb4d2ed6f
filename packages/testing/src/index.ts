export { type ManualClock, manualClock } from "./clock.js";
export { LeakError, type Leftover, TestLoadError } from "./errors.js";
export type { LeakKind } from "./leaks/index.js";
export type { Answer, ChatMessage, ChatRequest } from "./model/chat-completions.js";
export type * from "./model/types.js";
export { createTestHost } from "./test-host.js";
export type * from "./types.js";
