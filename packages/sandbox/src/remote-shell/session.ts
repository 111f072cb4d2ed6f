import { HoldfastError } from "@holdfast/registry-core";
import { runProcess } from "../shell/run-process.js";
import type { SandboxBackendCommandResult } from "../types/backend.js";
import { execScript, TRANSPORT_EXIT_CODE } from "./exec-script.js";
import type {
  RemoteShellCommandParams,
  RemoteShellCommandSpec,
  RemoteShellExecParams,
  RemoteShellPreparedExec,
  RemoteShellSandboxSession,
  RemoteShellSessionOptions,
  RemoteShellUploadParams,
} from "./types.js";
import { extractCommand, pipeTar, refuseEscapingLinks } from "./upload.js";

/** A cleanup must not hang on a machine that has stopped answering. */
export const CLEANUP_TIMEOUT_MS = 30_000;

/** Commands, uploads and private exec scripts, all from one way to build a transport. */
export function createRemoteShellSandboxSession(
  options: RemoteShellSessionOptions,
): RemoteShellSandboxSession {
  let disposal: Promise<void> | undefined;
  const { formatFailure } = options;

  function buildTransport(remoteCommand: string, tty = false): RemoteShellCommandSpec {
    const { argv, env, cwd } = options.buildCommand({ remoteCommand, tty });
    if (argv[0]) return { argv, env, cwd };
    throw new HoldfastError("SANDBOX_INVALID_ARGUMENT", "buildCommand gave an empty argv.");
  }

  async function runCommand(
    params: RemoteShellCommandParams,
  ): Promise<SandboxBackendCommandResult> {
    const { remoteCommand, tty, stdin, signal, allowFailure } = params;
    if (!params.isCleanup) options.assertCurrent?.();
    const transport = buildTransport(remoteCommand, tty);
    return runProcess({ ...transport, stdin, signal, allowFailure, formatFailure });
  }

  async function uploadDirectory(params: RemoteShellUploadParams): Promise<void> {
    options.assertCurrent?.();
    const remoteCommand = extractCommand(params);
    await refuseEscapingLinks(params.localDir, params.signal);
    options.assertCurrent?.();
    const { localDir, signal } = params;
    await pipeTar(localDir, { ...buildTransport(remoteCommand), signal, formatFailure });
  }

  async function prepareExec(params: RemoteShellExecParams): Promise<RemoteShellPreparedExec> {
    const script = execScript(params);
    let settled = false;

    async function settle(): Promise<string> {
      const signal = AbortSignal.timeout(CLEANUP_TIMEOUT_MS);
      const { stdout } = await runCommand({
        remoteCommand: script.settle,
        isCleanup: true,
        signal,
      });
      settled = true;
      return stdout.toString();
    }

    async function endedByItself(exitCode: number): Promise<boolean> {
      const state = await settle().catch(() => undefined);
      if (state === undefined || state.endsWith("unstarted\n")) return false;
      return exitCode !== TRANSPORT_EXIT_CODE || state.endsWith("exited\n");
    }

    options.assertCurrent?.();
    try {
      const remoteCommand = [params.precondition, script.stage].filter(Boolean).join("\n");
      await runCommand({ remoteCommand, stdin: script.text });
      options.assertCurrent?.();
      return {
        ...buildTransport(script.run, params.tty),
        assertCurrent: options.assertCurrent,
        async cleanup() {
          if (!settled) await settle();
        },
        async transportFailure({ exitCode, stderrTail }) {
          if (await endedByItself(exitCode)) return undefined;
          const cause = formatFailure?.(stderrTail, exitCode) ?? stderrTail.trim();
          return `The connection to the sandbox was lost. ${cause}`.trim();
        },
      };
    } catch (error) {
      await settle().catch(() => {});
      throw error;
    }
  }

  return {
    runCommand,
    uploadDirectory,
    prepareExec,
    dispose: async () => (disposal ??= options.dispose?.() ?? Promise.resolve()),
  };
}
