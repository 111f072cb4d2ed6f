import { definePort, type Port } from "@holdfast/registry-core";
import type { PendingApproval } from "./approvals/pending.js";
import type { ApprovalDecision } from "./approvals/types.js";
import type { CommandInfo } from "./commands/catalog.js";
import type { CommandOutcome } from "./commands/run.js";
import type { CommandMessage } from "./commands/types.js";
import type { AgentEventInput } from "./events/types.js";
import type { RunnableHook, RunOptions } from "./hooks/runner.js";
import type { HookContext, HookEvent, HookResult } from "./hooks/types.js";
import type { PreparedPrompt, PromptRequest } from "./prompt/types.js";
import type { ToolInfo, ToolOutcome, ToolRequest, ToolScope } from "./tools/call-types.js";
import type { Trace } from "./traces/types.js";

/** The host's side of the contract, which `registry.get` gives. */
export interface AgentHooks {
  /** What plugins decide or get wrong is an outcome. It rejects if cancelled or not admitted. */
  readonly invokeTool: (request: ToolRequest) => Promise<ToolOutcome>;
  readonly listTools: (scope?: ToolScope) => Promise<ToolInfo[]>;
  /** Runs a turn's prompt hooks under one hold. It rejects if cancelled or not admitted. */
  readonly preparePrompt: (request: PromptRequest) => Promise<PreparedPrompt>;
  /**
   * Tells clients and subscribers, and never throws. On the `lifecycle` stream, `data.phase`
   * `start` opens a run, and `end` or `error` closes it.
   */
  readonly emitEvent: (event: AgentEventInput) => void;
  /** Gives the handlers' merged result, if the hook has one and any handler gave it. */
  readonly runHook: <Name extends RunnableHook>(
    name: Name,
    event: HookEvent<Name>,
    context: HookContext<Name>,
    options?: RunOptions,
  ) => Promise<HookResult<Name> | undefined>;
  /** Gives `undefined` for a message that is no plugin's command. */
  readonly runCommand: (
    message: CommandMessage,
    options?: RunOptions,
  ) => Promise<CommandOutcome | undefined>;
  readonly listCommands: () => CommandInfo[];
  /** Like `resolveApproval` and `explain`, it knows nothing of other replicas. */
  readonly listApprovals: () => PendingApproval[];
  /** Throws `APPROVAL_NOT_FOUND` unless the approval is still waiting. */
  readonly resolveApproval: (id: string, decision: ApprovalDecision) => void;
  /** Newest first: the trace or the run with this id or, without one, the latest 20 of note. */
  readonly explain: (id?: string) => Trace[];
}

/** How another contract reaches this one. */
export const agentHooksPort: Port<AgentHooks> = definePort("agent-hooks");
