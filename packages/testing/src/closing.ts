import { setTimeout as sleep } from "node:timers/promises";
import type { Host } from "@holdfast/host";
import {
  type CleanupReport,
  type Diagnostic,
  formatDiagnostic,
  messageOf,
  type Registry,
} from "@holdfast/registry-core";
import type { ManualClock } from "./clock.js";
import type { Leftover } from "./errors.js";
import { describeLeak, type LeakTracker } from "./leaks/index.js";

const TICK_MS = 10;
/** The host's own default. */
const GRACE_MS = 10_000;

export interface Closing {
  host: Host;
  clock: ManualClock;
  tracker: LeakTracker;
  disposalFaults: () => Diagnostic[];
  withinMs: number;
}

/** Follows every generation, since the report of a close leaves out those that went before. */
export function watchDisposals(registry: Registry): () => Diagnostic[] {
  const lists = new Set<readonly Diagnostic[]>();
  registry.onChange((id) => lists.add(registry.generation(id)?.diagnostics ?? []));
  return () => [...lists].flat().filter(isDisposalFault);
}

/** Closes the host, and gives all that was left behind. */
export async function closeAndInspect(closing: Closing): Promise<Leftover[]> {
  const { host, tracker, disposalFaults } = closing;
  const { registry } = host;
  const approvals = denyApprovals(host);

  let report: CleanupReport;
  let resources: Leftover[];
  try {
    report = await closeWithClockRunning(closing);
  } finally {
    resources = (await tracker.finish()).map((leak) => {
      const { kind, pluginId, place } = leak;
      return { kind, pluginId, place, message: describeLeak(leak) };
    });
  }

  const held = new Set(registry.openHolds().map(({ label }) => label));
  const pending = report.pending.map(({ pluginId, label }): Leftover =>
    held.has(label)
      ? { kind: "hold", pluginId, message: `The hold "${label}" is still open. ${END_THE_WORK}` }
      : { kind: "disposer", pluginId, message: `"${label}" did not finish. ${FINISH_SOONER}` },
  );
  const failed = disposalFaults().map((fault): Leftover => ({
    kind: "disposer",
    pluginId: fault.pluginId,
    message: formatDiagnostic(fault),
  }));
  // What no plugin was charged with, such as a contract that did not stop.
  const others = report.failures
    .map((failure) => registry.secrets.redact(messageOf(failure)))
    .filter((text) => !failed.some(({ message }) => message.includes(text)))
    .map((message): Leftover => ({ kind: "disposer", message }));
  return [...approvals, ...pending, ...failed, ...others, ...resources];
}

const END_THE_WORK = "Await the call, or have the plugin end its work when the signal aborts.";
const FINISH_SOONER = "If it only needs longer, raise closeWithinMs.";

function isDisposalFault({ code, field, message }: Diagnostic): boolean {
  if (code === "SERVICE_FAILED") return message.startsWith(`${field} failed to stop`);
  return code === "DISPOSAL_FAILED" || code === "CLEANUP_TIMEOUT";
}

function denyApprovals({ agentHooks }: Host): Leftover[] {
  return agentHooks.listApprovals().map(({ id, request: { pluginId, title } }) => {
    agentHooks.resolveApproval(id, "deny");
    return { kind: "approval", pluginId, message: `The approval "${title}" was never answered.` };
  });
}

/** The host's limits are on the test's clock, so stuck work would keep it open for ever. */
async function closeWithClockRunning({ host, clock, withinMs }: Closing): Promise<CleanupReport> {
  const closed = host.close({ graceMs: GRACE_MS });
  const ended = closed.then(
    () => true,
    () => true,
  );
  const stop = new AbortController();
  const tick = (): Promise<boolean> => sleep(TICK_MS, false, { signal: stop.signal });
  while (!(await Promise.race([ended, tick()]))) {
    await clock.advance((TICK_MS * GRACE_MS) / Math.max(withinMs, TICK_MS));
  }
  stop.abort();
  return closed;
}
