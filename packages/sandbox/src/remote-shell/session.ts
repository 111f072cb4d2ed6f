import { deferred, HoldfastError } from "@holdfast/registry-core";
import { runProcess } from "../shell/run-process.js";
import type { SandboxBackendCommandResult } from "../types/backend.js";
import { type ExecScript, execScript, TRANSPORT_EXIT_CODE } from "./exec-script.js";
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
  /** For each staging that may outlast its `prepareExec`, a way to end it. */
  const stagings: (() => Promise<unknown>)[] = [];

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

  async function stage(script: ExecScript, precondition: string | undefined): Promise<unknown> {
    const remoteCommand = [precondition, script.stage].filter(Boolean).join("\n");
    if (!options.mayOverlap?.()) return runCommand({ remoteCommand, stdin: script.text });

    const stop = new AbortController();
    const inPlace = deferred();
    let tail = "";
    const ended = runProcess({
      ...buildTransport(remoteCommand),
      stdin: script.text,
      signal: stop.signal,
      formatFailure,
      onStdout(chunk) {
        tail = (tail + chunk.toString()).slice(-script.receipt.length);
        if (tail === script.receipt) inPlace.resolve();
      },
    });
    stagings.push(() => {
      stop.abort();
      return ended.catch(() => {});
    });
    return Promise.race([inPlace.promise, ended]);
  }

  async function dispose(): Promise<void> {
    await Promise.all(stagings.map((end) => end()));
    await options.dispose?.();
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
      await stage(script, params.precondition);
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
    dispose: () => (disposal ??= dispose()),
  };
}
