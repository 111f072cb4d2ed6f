import { randomUUID } from "node:crypto";
import { HoldfastError, messageOf } from "@holdfast/registry-core";
import type { SandboxBackendHandle, SandboxProcessCleanup } from "../types/backend.js";
import { INTERRUPT_SCRIPT, MARK_VARIABLE, START_GUARD, TERMINATE_SCRIPT } from "./stop-script.js";

const TERMINATE_TIMEOUT_MS = 15_000;

/**
 * A handle's `prepareProcessCleanup`, for a Linux runtime that is reached through a shell. The
 * handle's `buildExecSpec` passes its command through `stoppableCommand`, unless it has `ownStartGuard`:
 * another way to keep a command from starting after its stop.
 */
export function createProcessCleanup(
  runShellCommand: SandboxBackendHandle["runShellCommand"],
  env: Record<string, string>,
  { ownStartGuard = false }: { ownStartGuard?: boolean } = {},
): SandboxProcessCleanup {
  const mark = randomUUID();
  const run = (script: string, timeoutMs: number): ReturnType<typeof runShellCommand> =>
    runShellCommand({
      script,
      args: ownStartGuard ? [] : ["note"],
      stdin: `${mark}\n`,
      allowFailure: true,
      signal: AbortSignal.timeout(timeoutMs),
    });

  return {
    env: { ...env, [MARK_VARIABLE]: mark },
    async terminate() {
      const result = await run(TERMINATE_SCRIPT, TERMINATE_TIMEOUT_MS).catch((cause: unknown) => {
        throw stopUnconfirmed(messageOf(cause), cause);
      });
      if (result.code === 0 && result.stdout.includes("stopped")) return;
      throw stopUnconfirmed(result.stderr.toString().trim() || `exit code ${result.code}`);
    },
    interrupt: (timeoutMs) =>
      run(INTERRUPT_SCRIPT, timeoutMs).then(
        ({ code }) => code === 0,
        () => false,
      ),
  };
}

/**
 * The command, made so that it does not start after its stop, and so that the stop also finds
 * descendants that clear their environment. Without a cleanup's mark in `env`, it is unchanged.
 */
export function stoppableCommand(command: string, env: Record<string, string>): string {
  return MARK_VARIABLE in env ? `${START_GUARD}; ${command}` : command;
}

export function stopUnconfirmed(reason: string, cause?: unknown): HoldfastError {
  return new HoldfastError(
    "SANDBOX_STOP_UNCONFIRMED",
    `The command's processes may still be running in the sandbox (${reason}).`,
    { remedy: "Recreate the sandbox to be sure.", cause },
  );
}
