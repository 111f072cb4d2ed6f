import type { MaybePromise } from "./async.js";
import type { Caller } from "./lifetime/types.js";
import type { JsonSchema } from "./schema.js";
import type { Scope } from "./scopes.js";

export interface OperationContext {
  readonly scopes: readonly Scope[];
  /** Aborts when the caller leaves or the deadline passes. */
  readonly signal: AbortSignal;
  readonly connId?: string | undefined;
  /** Whose token was sent. Absent on a call within the process that gave scopes and no owner. */
  readonly ownerId?: string | undefined;
  /** Set on a call that running work makes within the process. Pass it on to `registry.run`. */
  readonly caller?: Caller | undefined;
}

/**
 * Something a contract offers to clients, as plain data. A gateway mounts it on every transport,
 * and checks the scope and the params before the handler runs.
 */
export interface Operation<Params = never> {
  readonly name: string;
  readonly description: string;
  readonly scope: Scope;
  readonly params: JsonSchema;
  readonly result?: JsonSchema;
  /** A plugin may register a method of this name, which then answers in its place. */
  readonly yieldsToPlugins?: boolean | undefined;
  /** The codes of errors that are the caller's fault, and so do not mean that the host is down. */
  readonly callerMistakes?: readonly string[] | undefined;
  handler(params: Params, context: OperationContext): MaybePromise<unknown>;
}

/** An event for every connected client that has the scope. */
export interface Broadcast {
  readonly event: string;
  readonly payload: unknown;
  readonly scope: Scope;
  /** Keeps it from other replicas' clients: it is about this process, or each sends its own. */
  readonly local?: boolean | undefined;
}
