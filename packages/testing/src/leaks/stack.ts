import { fileURLToPath } from "node:url";

export interface Frame {
  /** A path, or for Node's own code a name such as `node:timers`. */
  readonly file: string;
  /** `file:line:column`. */
  readonly place: string;
}

const DEPTH = 50;
const FRAME = /^\s+at (?:async )?(?:.*? \()??((?:node:|file:|\/|[A-Za-z]:\\).*):(\d+):(\d+)\)?$/gm;

/** Who called `callee`, innermost first. Read as text, since only that is mapped to the source. */
export function callers(callee: Function): Frame[] {
  const holder: { stack?: unknown } = {};
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = DEPTH;
  Error.captureStackTrace(holder, callee);
  Error.stackTraceLimit = limit;
  return framesIn(holder.stack);
}

/** The frames of an error's `stack`, innermost first. */
export function framesIn(stack: unknown): Frame[] {
  return [...String(stack).matchAll(FRAME)].map(([, where = "", line, column]) => {
    const file = where.startsWith("file:") ? fileURLToPath(where) : where;
    return { file, place: `${file}:${line}:${column}` };
  });
}
