import type { ToolError } from "./call-types.js";

/** Thrown from any stage to end a tool call with an answer for its caller. */
export class ToolFailure extends Error {
  readonly code: ToolError["code"];
  readonly pluginId: string | undefined;
  readonly retryable: boolean;

  constructor(code: ToolError["code"], message: string, pluginId?: string, retryable = false) {
    super(message);
    this.code = code;
    this.pluginId = pluginId;
    this.retryable = retryable;
  }
}
