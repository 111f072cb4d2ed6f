import { definePort, type Json, type Port } from "@holdfast/registry-core";
import type { ImageBlock, ModelMessage } from "./transcript-types.js";

export interface QueuedInjection {
  id: string;
  pluginId: string;
  pluginName?: string;
  text: string;
  placement: "prepend_context" | "append_context";
  createdAt: number;
  idempotencyKey?: string;
  ttlMs?: number;
  metadata?: Json;
}

export interface AgentTurn {
  runId: string;
  sessionKey: string;
  sessionId: string;
  agentId: string;
  trigger: "user" | "cron" | "heartbeat" | "task";
  jobId?: string | undefined;
  channel: string;
  senderId?: string | undefined;
  senderIsOwner: boolean;
  prompt: string;
  images: readonly ImageBlock[];
  /** What came before this turn, oldest first. */
  history: readonly ModelMessage[];
  injections: readonly QueuedInjection[];
  signal: AbortSignal;
  /** Hears each piece of the reply as it streams. */
  onText(delta: string): void;
  /**
   * Await it before each tool call, and start none if it rejects or `signal` has aborted by then.
   * A host that stalled learns here that another has ended the run.
   */
  beforeTool?(): Promise<void>;
  /** Records a finished step: the model's message, then a result for each of its tool calls. */
  onStep(messages: ModelMessage[]): Promise<void>;
}

export interface TurnOutcome {
  status: "ok" | "aborted" | "error";
  /** The last step's text, or as much of it as had streamed. `onStep` is not given this reply. */
  text: string;
  /** Safe to show to the user, and says what to do. */
  error?: { code: string; message: string };
  usage?: { input?: number; output?: number; total?: number };
}

/** Runs the model's side of a turn, with its prompt hooks, tools and agent events. */
export interface AgentRunner {
  /** Why no turn can run, as an answer to the user, such as how to configure a model. */
  whyUnavailable(): string | undefined;
  /** What the model or a plugin gets wrong is an outcome, never a rejection. */
  run(turn: AgentTurn): Promise<TurnOutcome>;
}

export const agentRunnerPort: Port<AgentRunner> = definePort("agent-runner");
