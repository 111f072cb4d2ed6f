import type { Caller } from "@holdfast/registry-core";
import type { Requester } from "../hooks/types.js";
import type { ToolMetadata, ToolResult } from "./types.js";

/** Whom tools are listed or called for. Factories, policies and hooks are told. */
export interface ToolScope {
  agentId?: string | undefined;
  sessionKey?: string | undefined;
  sessionId?: string | undefined;
  runId?: string | undefined;
  channelId?: string | undefined;
  requester?: Requester | undefined;
  /** Includes the optional tools that `tools.allow` does not name. Never set it for a model. */
  includeOptional?: boolean | undefined;
  /** A run's limit, from `preparePrompt`: no other tool is listed, and none may be called. */
  toolsAllow?: readonly string[] | undefined;
  signal?: AbortSignal | undefined;
  /** Marks a call made by running work, which a handover's drain must let through. */
  caller?: Caller | undefined;
}

export interface ToolRequest extends ToolScope {
  name: string;
  args?: unknown;
  /** The trace's id, by default. */
  toolCallId?: string | undefined;
  /** `false` answers `requires_approval` instead of asking an operator and waiting. */
  waitForApproval?: boolean | undefined;
  /** Not called if a middleware applies to the tool, since updates would go around it. */
  onUpdate?: ((partial: ToolResult) => void) | undefined;
}

export interface ToolError {
  code: "not_found" | "validation_error" | "forbidden" | "requires_approval" | "internal_error";
  message: string;
  /** The plugin that blocked the call or failed. */
  pluginId?: string | undefined;
  /** The tool threw a retryable `HoldfastError`, as when the store is down. */
  retryable?: true;
}

export type ToolOutcome =
  | { ok: true; toolName: string; traceId: string; output: ToolResult }
  | { ok: false; toolName: string; traceId: string; error: ToolError };

export interface ToolInfo {
  name: string;
  label: string;
  description: string;
  parameters: object;
  outputSchema: object | undefined;
  pluginId: string;
  optional: boolean;
  /** For display only. */
  metadata: ToolMetadata | undefined;
}
