import { constants } from "node:os";
import type { DiscoveredPlugin } from "@holdfast/loader";
import type { Sandbox, SandboxExecResult, SandboxService } from "@holdfast/sandbox";
import { createLog } from "../log.js";
import { withProgress } from "../output.js";
import { keepStdoutForJson, loadEach, withPrivateHost } from "../private-host.js";
import { type CommonOptions, settingsOf } from "../settings.js";
import { SANDBOX_FAILED } from "./program.js";

export interface RunOptions extends CommonOptions {
  backend?: string | undefined;
  session?: string | undefined;
  agent?: string | undefined;
  workdir?: string | undefined;
  env?: Record<string, string> | undefined;
}

const TIMED_OUT = 124;
const INTERRUPTED = 128 + constants.signals.SIGINT;
const READER_GONE = 128 + constants.signals.SIGPIPE;

/** Runs `work` on a private host, which the store keeps in step with one that is serving. */
export function withSandboxes<T>(
  options: CommonOptions,
  work: (sandboxes: SandboxService) => Promise<T>,
): Promise<T> {
  keepStdoutForJson();
  // OpenClaw's plugins register a backend only in a full load.
  const loading = { mode: "full", startServices: false } as const;
  return withPrivateHost(
    { ...settingsOf(options), ...loading, log: createLog({}) },
    async (host) => {
      const ids = (await host.plugins.discover()).filter(mayHaveBackend).map(({ id }) => id);
      if (ids.length > 0) await withProgress("Loading plugins", loadEach(host, ids));
      return work(host.sandbox);
    },
  );
}

function mayHaveBackend({ enabled, origin, manifest }: DiscoveredPlugin): boolean {
  return enabled && (origin !== "bundled" || manifest?.contracts?.sandboxBackends !== undefined);
}

/** Runs a command in the sandbox that the options name, and sets the exit code from its result. */
export async function runInSandbox(
  options: RunOptions,
  signal: AbortSignal,
  run: (sandbox: Sandbox) => Promise<SandboxExecResult>,
): Promise<SandboxExecResult> {
  const { backend, session: sessionKey, agent: agentId } = options;
  const result = await withSandboxes(options, async (sandboxes): Promise<SandboxExecResult> => {
    try {
      const opening = sandboxes.open({ backend, sessionKey, agentId, signal });
      await using sandbox = await withProgress("Preparing the sandbox", opening);
      return await run(sandbox);
    } catch (error) {
      if (!signal.aborted) throw error;
      // A rejection means that nothing was spawned.
      return { outcome: "aborted", exitCode: null, stopConfirmed: true };
    }
  });

  for (const line of complaintsOf(result)) process.stderr.write(`holdfast: ${line}\n`);
  process.exitCode = exitCodeOf(result, signal);
  return result;
}

function exitCodeOf(result: SandboxExecResult, interrupt: AbortSignal): number {
  if (result.outcome === "exited") return result.exitCode;
  // Ctrl+C reaches the transport too, which may end before we have stopped it.
  if (interrupt.aborted) return INTERRUPTED;
  if (result.outcome === "timed-out") return TIMED_OUT;
  return result.outcome === "aborted" ? READER_GONE : SANDBOX_FAILED;
}

function* complaintsOf(result: SandboxExecResult): Generator<string> {
  if (result.outcome === "exited") return;
  if (result.outcome === "timed-out") yield "The command timed out.";
  if (result.outcome === "transport-failed") yield `The sandbox failed: ${result.cause}`;
  if (!result.stopConfirmed) yield `Its end is not confirmed. ${result.stopFailure ?? ""}`.trim();
}
