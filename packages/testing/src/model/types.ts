import type { MaybePromise } from "@holdfast/registry-core";
import type { Answer, ChatRequest } from "./chat-completions.js";

/** What the model was asked, after every plugin had its say. */
export interface ModelRequest {
  system: string;
  /** The text of the last user message, with what plugins put around it. */
  prompt: string;
  /** Without the system prompt. */
  messages: { role: "user" | "assistant" | "tool"; text: string }[];
  /** The names of the tools on offer. */
  tools: string[];
  /** The request as an OpenAI-compatible API gets it. */
  body: ChatRequest;
}

export interface ModelFailure {
  error: string;
  /** Of HTTP: 500 by default. */
  status?: number;
}

/** One answer of the model. A string is a reply, and `{ tool }` a call of that tool. */
export type ModelReply = string | { tool: string; args?: unknown } | Answer | ModelFailure;

export type ModelStep = ModelReply | ((request: ModelRequest) => MaybePromise<ModelReply>);

export interface ScriptedModel {
  /** Adds to the script. Each request takes the next step. */
  script(...steps: ModelStep[]): void;
  /** Oldest first. */
  readonly requests: readonly ModelRequest[];
  /** How many steps nobody has asked for. */
  readonly remaining: number;
}
