import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Host } from "@holdfast/host";
import type { Broadcast } from "@holdfast/registry-core";
import type { TranscriptMessage } from "@holdfast/session-workflow";
import { letJobsRun } from "./let-jobs-run.js";
import type { TurnOptions, TurnResult } from "./types.js";

const POLL_MS = 5;
/** Counted in polls, so that a busy machine stretches the wait. */
const PATIENCE = 200;

export async function runTurn(
  { sessions }: Host,
  message: string,
  { sessionKey = "main", idempotencyKey = randomUUID(), ...rest }: TurnOptions = {},
): Promise<TurnResult> {
  const { runId } = await sessions.send({ ...rest, sessionKey, message, idempotencyKey });
  const result = await sessions.wait(runId);
  const history = await sessions.history({ sessionKey: result.sessionKey, limit: 1000 });
  const messages = history.messages.filter((it) => it.runId === runId);
  return { ...result, messages, toolCalls: toolCallsIn(messages) };
}

function toolCallsIn(messages: readonly TranscriptMessage[]): TurnResult["toolCalls"] {
  const blocks = messages.flatMap(({ content }) => [...content]);
  const calls = blocks.filter((block) => block.type === "toolCall");
  const results = messages.filter((message) => message.role === "toolResult");
  return results.map(({ toolCallId, toolName, content, isError }) => ({
    name: toolName,
    args: calls.find(({ id }) => id === toolCallId)?.arguments,
    text: textIn(content),
    isError,
  }));
}

export function textIn(content: readonly { type: string; text?: string }[]): string {
  return content.flatMap(({ text }) => text ?? []).join("\n");
}

/** Keeps the clock from racing past a turn's deadline while the turn is still getting on. */
export class RunningTurns {
  /** By session: how many more polls its turn is waited for. */
  readonly #patience = new Map<string, number>();

  note({ event, payload }: Broadcast): void {
    if (event !== "sessions.changed") return;
    const { sessionKey, reason } = payload as { sessionKey: string; reason: string };
    if (reason === "run-start") this.#patience.set(sessionKey, PATIENCE);
    if (reason === "run-end") this.#patience.delete(sessionKey);
  }

  /** Waits until each turn has ended, waits for an approval, or seems to be stuck. */
  async settle({ agentHooks }: Host): Promise<void> {
    await letJobsRun();
    // The first turn loads the SDK, which must not use up its patience.
    if (this.#patience.size > 0) await import("@holdfast/ai-sdk");
    while (this.#patience.size > 0) {
      const asking = agentHooks.listApprovals().map(({ request }) => request.sessionKey);
      const busy = [...this.#patience].filter(([key, left]) => left > 0 && !asking.includes(key));
      if (busy.length === 0) return;
      for (const [key, left] of busy) this.#patience.set(key, left - 1);
      await sleep(POLL_MS);
    }
  }

  /** From now on the clock waits for none of them. */
  giveUp(): void {
    this.#patience.clear();
  }
}
