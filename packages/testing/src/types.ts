import type {
  ApprovalDecision,
  PendingApproval,
  ToolOutcome,
  ToolRequest,
} from "@holdfast/agent-hooks";
import type { Host, HostOptions } from "@holdfast/host";
import type {
  Diagnostic,
  HostConfig,
  LogLevel,
  PluginDefinition,
  PluginManifest,
  PluginSettings,
  Registry,
  Scope,
} from "@holdfast/registry-core";
import type { ChatRequest, RunResult, TranscriptMessage } from "@holdfast/session-workflow";
import type { ManualClock } from "./clock.js";
import type { ModelStep, ScriptedModel } from "./model/types.js";

/** A definition, or the path or file URL of a plugin's folder. */
export type PluginUnderTest = PluginDefinition | string | URL;

/** A plugin with what an operator would set under `plugins.entries.<id>`. */
export interface PluginEntry extends PluginSettings {
  plugin: PluginUnderTest;
  config?: Record<string, unknown>;
  /** For a definition, which has no file to read it from. */
  manifest?: PluginManifest;
}

export interface TestHostOptions extends Pick<HostOptions, "contracts" | "limits" | "variables"> {
  /** In load order. */
  plugins?: readonly (PluginUnderTest | PluginEntry)[];
  /** The host's config, as in `holdfast.config.json5`. */
  config?: HostConfig;
  /** The model's script, for a turn that starts before the test can call `model.script`. */
  model?: readonly ModelStep[];
  /** Where the clock starts: 2026-01-01T00:00:00Z by default. */
  now?: Date | number | string;
  /** Also loads the plugins that come with the host. */
  bundled?: boolean;
  /** Accepts a plugin that loads with a refused registration or a missing grant. */
  allowDegraded?: boolean;
  /** The real time that `close` gives running work and disposers: 2,500 by default. */
  closeWithinMs?: number;
}

export interface LogLine {
  level: LogLevel;
  message: string;
  pluginId: string | undefined;
}

/** `text` is that of the output, or the error's message. */
export type ToolCallResult = ToolOutcome & { text: string };

export type TurnOptions = Partial<Omit<ChatRequest, "message">>;

export interface TurnResult extends RunResult {
  /** Each with what the model was told of its result. */
  toolCalls: { name: string; args: unknown; text: string; isError: boolean }[];
  /** What the turn added to the transcript. */
  messages: TranscriptMessage[];
}

export interface FetchOptions extends RequestInit {
  /** `false` sends no token, as a stranger would. */
  auth?: boolean;
}

export interface TestHost extends AsyncDisposable {
  readonly clock: ManualClock;
  readonly model: ScriptedModel;
  /** For reading. Reach plugin code through `use`, or the leak check will not see it. */
  readonly registry: Registry;
  /** All that the host and its plugins have logged, oldest first. */
  readonly logs: readonly LogLine[];
  /** What connected clients would have been sent, oldest first. */
  readonly events: readonly { event: string; payload: unknown }[];
  /** A temporary folder that `close` removes. */
  readonly workspaceDir: string;

  /** Gives a gateway method's payload, or rejects with what a client would be told. */
  call<Payload = unknown>(
    method: string,
    params?: unknown,
    options?: { scopes?: readonly Scope[] },
  ): Promise<Payload>;
  /** Takes the whole path: validation, policies, hooks, approval, the tool, middleware. */
  invokeTool(
    name: string,
    args?: unknown,
    options?: Omit<ToolRequest, "name" | "args">,
  ): Promise<ToolCallResult>;
  /** Sends a chat message, to the session `main` by default, and waits for the end of its run. */
  turn(message: string, options?: TurnOptions): Promise<TurnResult>;
  /** Sends an HTTP request to a path of the host. It follows no redirect. */
  fetch(path: string, options?: FetchOptions): Promise<Response>;
  /** The oldest approval that is waiting, or else the next to be asked for. */
  nextApproval(): Promise<PendingApproval>;
  /** Answers `nextApproval()`, and gives what was asked. */
  answerApproval(decision: ApprovalDecision): Promise<PendingApproval>;
  /** Loads a plugin afresh while it serves, with any changes to its entry. */
  reload(id: string, changes?: Partial<PluginEntry>): Promise<void>;
  /** Of one plugin, or of all. */
  diagnostics(id?: string): Diagnostic[];
  /** For all else: speech, media, files, sandboxes, sessions. */
  use<T>(work: (host: Host) => T): T;
  /** Disposes every plugin, and rejects with a `LeakError` if anything was left behind. */
  close(): Promise<void>;
}
