import type { LeakKind } from "./leak.js";
import type { Frame } from "./stack.js";

/** Tells whose code a file is. */
export interface Owners {
  isPlugin(file: string): boolean;
  isLibrary(file: string): boolean;
}

export interface Origin extends Frame {
  /** No code of the host stands between the plugin's line and the resource. */
  readonly direct: boolean;
}

/** Node makes timers and listeners of its own for a plugin's calls, and ends them itself. */
const PLAIN_CALLS: Partial<Record<LeakKind, RegExp>> = {
  timer: /^node:(?:timers|internal\/(?:timers|async_hooks))/,
  listener: /^node:(?:events|internal\/(?:event_target|streams\/readable))$/,
};

/** The connections of `fetch` and of HTTP agents, whose pools close them when they are idle. */
const POOLS = /^node:(?:_http_agent|internal\/deps\/undici)|[\\/]node_modules[\\/]undici[\\/]/;

/** The line of a plugin that a resource was made for, if it was made for one. */
export function originOf(
  kind: LeakKind,
  frames: readonly Frame[],
  owners: Owners,
): Origin | undefined {
  const index = frames.findIndex(({ file }) => owners.isPlugin(file));
  const frame = frames[index];
  return frame && { ...frame, direct: isPluginsDoing(kind, frames.slice(0, index), owners) };
}

/** Whether these frames are only Node and libraries, doing what they were asked to. */
export function isPluginsDoing(kind: LeakKind, frames: readonly Frame[], owners: Owners): boolean {
  const firstCaller = frames.findIndex(({ file }) => !file.startsWith("node:"));
  const inNode = firstCaller < 0 ? frames : frames.slice(0, firstCaller);
  const plain = PLAIN_CALLS[kind];
  if (plain && !inNode.every(({ file }) => plain.test(file))) return false;
  return frames.every(
    ({ file }) => !POOLS.test(file) && (file.startsWith("node:") || owners.isLibrary(file)),
  );
}
