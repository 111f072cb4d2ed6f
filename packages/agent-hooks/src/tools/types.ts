import type { HostConfig, MaybePromise } from "@holdfast/registry-core";
import type { Static } from "typebox";

export type ToolParams = Record<string, unknown>;

/** The values that a schema accepts. TypeBox before 1.0 carries that type in `static`. */
export type ParamsOf<Schema extends object> = [keyof Schema] extends [never]
  ? ToolParams
  : Schema extends { static: infer Params }
    ? Params
    : Static<Schema>;

export type ContentBlock =
  | { type: "text"; text: string }
  | { type: "image"; /** Base64. */ data: string; mimeType: string };

export interface ToolResult {
  content: ContentBlock[];
  /** For programs and user interfaces; the model reads `content`. */
  details?: unknown;
  /** Asks the agent to end its run after this call. */
  terminate?: boolean;
}

export interface Tool<Schema extends object = object> {
  name: string;
  /** The name, by default. */
  label?: string;
  description: string;
  /** A JSON Schema for an object, written by hand or built with TypeBox. */
  parameters: Schema;
  /** Describes `details` to clients. It is not enforced. */
  outputSchema?: object;
  /** Repairs arguments before they are checked, so it may be given anything. */
  prepareArguments?(args: unknown): unknown;
  execute(
    toolCallId: string,
    params: ParamsOf<Schema>,
    signal: AbortSignal,
    onUpdate?: (partial: ToolResult) => void,
  ): MaybePromise<ToolResult>;
}

export interface ToolFactoryContext {
  config: HostConfig;
  runtimeConfig: HostConfig;
  getRuntimeConfig: () => HostConfig;
  workspaceDir?: string;
  agentId?: string;
  sessionKey?: string;
  sessionId?: string;
  /** The session runs in a sandbox, so a tool should keep it from the host's files and network. */
  sandboxed?: boolean;
  messageChannel?: string;
  /** Where the session's replies go. */
  deliveryContext?: { channel: string; accountId?: string };
  agentAccountId?: string;
  requesterSenderId?: string;
  senderIsOwner?: boolean;
  /** Throws once the call that the tool was made for is cancelled or over. */
  assertInvocationCurrent: () => void;
}

export type CreateTools = (
  context: ToolFactoryContext,
) => Tool | readonly Tool[] | null | undefined;

/** Synchronous, and run for every call and listing, so it should open nothing. */
export type ToolFactory = CreateTools | { contextVersion: 2; create: CreateTools };

export interface ToolOptions {
  /** The names of a factory's tools. Without any, those in the manifest's `contracts.tools`. */
  name?: string;
  names?: readonly string[];
  /** Keeps the tool from the model unless `tools.allow` names it or its plugin. */
  optional?: boolean;
}

/** Changes how the catalog shows a tool, never what the model is told. */
export interface ToolMetadata {
  toolName: string;
  displayName?: string;
  description?: string;
  risk?: "low" | "medium" | "high";
  tags?: readonly string[];
}

/** Holdfast runs the middleware that targets `openclaw`. */
export type MiddlewareRuntime = "openclaw" | "codex";

export interface MiddlewareEvent {
  toolCallId: string;
  toolName: string;
  args: ToolParams;
  result: ToolResult;
  /** The tool threw, and `result` holds its message. */
  isError?: boolean;
  cwd?: string;
}

export interface MiddlewareContext {
  runtime: MiddlewareRuntime;
  agentId?: string;
  sessionId?: string;
  sessionKey?: string;
  runId?: string;
}

export type ToolResultMiddleware = (
  event: MiddlewareEvent,
  context: MiddlewareContext,
) => MaybePromise<{ result: ToolResult } | undefined | void>;

export interface MiddlewareOptions {
  /** Both, by default. */
  runtimes?: readonly MiddlewareRuntime[];
  /** The tools it applies to. All, by default. */
  matcher?: readonly string[];
}
