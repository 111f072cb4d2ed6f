import type { Generation } from "@holdfast/registry-core";
import type { MediaKind } from "../task-types.js";

export interface MediaToolResult {
  content: { type: "text"; text: string }[];
  details: Record<string, unknown>;
}

/** Has the shape that `api.registerTool` takes, which checks arguments against `parameters`. */
export interface MediaTool {
  name: `${MediaKind}_generate`;
  label: string;
  description: string;
  parameters: object;
  prepareArguments(args: unknown): unknown;
  execute(
    toolCallId: string,
    params: Record<string, unknown>,
    signal?: AbortSignal,
  ): Promise<MediaToolResult>;
}

/** Whom the tools work for. A tool factory's context fits. */
export interface MediaToolContext {
  sessionKey?: string | undefined;
  agentId?: string | undefined;
  /** By default, the host's. */
  workspaceDir?: string | undefined;
  /** A sandboxed run may not refer to remote URLs, and its paths are those of its sandbox. */
  sandboxed?: boolean | undefined;
}

export interface MediaToolOptions extends MediaToolContext {
  /** Builds the tools on this generation's providers, in place of those that the host serves. */
  generation?: Generation | undefined;
}

export interface MediaToolsRuntime {
  /** The tools that are on offer now. It opens nothing, so a factory may call it every time. */
  readonly create: (context?: MediaToolContext) => MediaTool[];
}
