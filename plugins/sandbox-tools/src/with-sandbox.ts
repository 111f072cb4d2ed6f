import type { Sandbox } from "@holdfast/sandbox/plugin";

/** Keeps the session's sandbox open for as long as `work` runs. */
export type WithSandbox = <T>(
  signal: AbortSignal,
  work: (sandbox: Sandbox) => Promise<T>,
) => Promise<T>;
