import { setTimeout as sleep } from "node:timers/promises";
import type { PendingApproval } from "@holdfast/agent-hooks";
import type { Host } from "@holdfast/host";
import { HoldfastError } from "@holdfast/registry-core";

const POLL_MS = 5;
const POLLS = 600;

/** It gives up in the end, so that a test whose plugin never asks fails with a reason. */
export async function nextApproval<T>(
  { agentHooks, registry }: Host,
  take: (approval: PendingApproval) => T,
): Promise<T> {
  for (let polls = 0; polls < POLLS && !registry.closing; polls++) {
    const [oldest] = agentHooks.listApprovals();
    if (oldest) return take(oldest);
    await sleep(POLL_MS);
  }
  throw new HoldfastError("APPROVAL_NOT_FOUND", "No approval was asked for.", {
    remedy: "Start the call or turn first, and await it only after the answer.",
  });
}
