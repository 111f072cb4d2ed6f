import { randomUUID } from "node:crypto";
import {
  type Broadcast,
  copyJson,
  type Deferred,
  deferred,
  HoldfastError,
  isHoldfastError,
  redactJson,
  type Registry,
} from "@holdfast/registry-core";
import { NO_PLUGINS } from "../environment.js";
import type { ToolParams } from "../tools/types.js";
import type { ApprovalDecision, ApprovalResolution } from "./types.js";

export interface PendingApproval {
  id: string;
  request: {
    /** The plugin that asked. */
    pluginId: string;
    title: string;
    description: string;
    severity: "info" | "warning" | "critical";
    allowedDecisions: readonly ApprovalDecision[];
    toolName: string;
    toolCallId: string;
    /** Exactly what will run, but for secrets. */
    params: ToolParams;
    traceId: string;
    agentId?: string | undefined;
    sessionKey?: string | undefined;
    runId?: string | undefined;
  };
  createdAtMs: number;
  expiresAtMs: number;
}

export interface Question {
  readonly request: PendingApproval["request"];
  /** Disabling one of these plugins cancels the approval. */
  readonly pluginIds: readonly string[];
  readonly timeoutMs: number;
  readonly signal: AbortSignal | undefined;
  onResolved(resolution: ApprovalResolution): void;
}

interface Waiting {
  readonly approval: PendingApproval;
  readonly pluginIds: readonly string[];
  readonly answer: Deferred<ApprovalResolution>;
}

const MAX_PENDING = 1000;
const SCOPE = "operator.approvals";
export const APPROVAL_REQUESTED = "plugin.approval.requested";
export const APPROVAL_RESOLVED = "plugin.approval.resolved";

/** The approvals that are waiting for an operator. */
export class Approvals {
  readonly #waiting = new Map<string, Waiting>();
  readonly #waits = new Set<Promise<void>>();
  readonly #registry: Registry;

  constructor(registry: Registry) {
    this.#registry = registry;
    registry.onChange((pluginId) => {
      if (registry.generation(pluginId)) return;
      for (const waiting of this.#waiting.values()) {
        if (waiting.pluginIds.includes(pluginId)) this.#settle(waiting, "cancelled");
      }
    });
  }

  /** Either throws, or calls `onResolved` once, later. */
  ask(question: Question): void {
    if (this.#waiting.size >= MAX_PENDING) {
      throw new HoldfastError(
        "TOO_MANY_APPROVALS",
        `${MAX_PENDING} approvals are already waiting.`,
        {
          retryable: true,
          remedy: "Resolve some, then retry.",
        },
      );
    }
    const { clock, secrets } = this.#registry;
    const createdAtMs = clock.now();
    const approval: PendingApproval = {
      id: `plugin:${randomUUID()}`,
      request: redactJson(question.request, secrets),
      createdAtMs,
      expiresAtMs: createdAtMs + question.timeoutMs,
    };
    const waiting: Waiting = { approval, pluginIds: question.pluginIds, answer: deferred() };
    this.#waiting.set(approval.id, waiting);

    const wait = this.#wait(waiting, question).finally(() => this.#waits.delete(wait));
    this.#waits.add(wait);
    this.#registry.broadcast({
      event: APPROVAL_REQUESTED,
      payload: copyJson(approval),
      scope: SCOPE,
    });
  }

  list(): PendingApproval[] {
    return [...this.#waiting.values()].map(({ approval }) => copyJson(approval));
  }

  has(id: string): boolean {
    return this.#waiting.has(canonicalId(id));
  }

  resolve(id: string, decision: ApprovalDecision): void {
    const waiting = this.#waiting.get(canonicalId(id));
    if (!waiting) throw notFound(id);
    assertMayAnswer(waiting.approval, decision);
    this.#settle(waiting, decision);
  }

  async cancelAll(): Promise<void> {
    for (const waiting of this.#waiting.values()) this.#settle(waiting, "cancelled");
    await Promise.all(this.#waits);
  }

  async #wait(waiting: Waiting, question: Question): Promise<void> {
    const { id } = waiting.approval;
    const { signal, timeoutMs } = question;
    const registry = this.#registry;
    try {
      await registry.run(
        () => NO_PLUGINS,
        { label: id, signal, timeoutMs },
        () => waiting.answer.promise,
      );
    } catch (error) {
      this.#settle(waiting, isHoldfastError(error, "TIMEOUT") ? "timeout" : "cancelled");
    }
    const decision = await waiting.answer.promise;
    registry.broadcast(resolvedEvent(waiting.approval, decision, registry.clock.now()));
    question.onResolved(decision);
  }

  /** The first answer stands. */
  #settle({ approval, answer }: Waiting, resolution: ApprovalResolution): void {
    this.#waiting.delete(approval.id);
    answer.resolve(resolution);
  }
}

export function canonicalId(id: string): string {
  return id.trim().toLowerCase();
}

export function resolvedEvent(
  { id, request }: PendingApproval,
  decision: ApprovalResolution,
  ts: number,
): Broadcast {
  return { event: APPROVAL_RESOLVED, payload: { id, decision, ts, request }, scope: SCOPE };
}

export function notFound(id: string): HoldfastError {
  return new HoldfastError("APPROVAL_NOT_FOUND", `No approval "${id}" is waiting.`, {
    field: "id",
    remedy: "It may have expired or been resolved; list the pending ones.",
  });
}

export function assertMayAnswer({ request }: PendingApproval, decision: ApprovalDecision): void {
  const { allowedDecisions } = request;
  if (allowedDecisions.includes(decision)) return;
  throw new HoldfastError("INVALID_REQUEST", `This approval cannot be answered "${decision}".`, {
    field: "decision",
    remedy: `Answer ${allowedDecisions.join(" or ")}.`,
    details: { allowedDecisions: [...allowedDecisions] },
  });
}
