import { createHash } from "node:crypto";
import { HoldfastError, messageOf, type PluginScope } from "@holdfast/registry-core";

export interface CommandOptions {
  timeoutMs?: number | undefined;
  /** Stops a program that has written nothing for this long. */
  noOutputTimeoutMs?: number | undefined;
  cwd?: string | undefined;
  input?: string | Uint8Array | undefined;
  /** Added to `baseEnv`, which is the host's environment by default. */
  env?: NodeJS.ProcessEnv | undefined;
  baseEnv?: NodeJS.ProcessEnv | undefined;
  signal?: AbortSignal | undefined;
  /** How much of each stream's end is kept; 16 MiB by default. */
  maxOutputBytes?: number | { stdout?: number; stderr?: number } | undefined;
  /** `false` leaves the program's own children running when it is stopped. */
  killProcessTree?: boolean | undefined;
}

export interface CommandResult {
  pid: number | undefined;
  stdout: string;
  stderr: string;
  stdoutTruncatedBytes: number | undefined;
  stderrTruncatedBytes: number | undefined;
  code: number | null;
  signal: NodeJS.Signals | null;
  killed: boolean;
  termination: "exit" | "timeout" | "no-output-timeout" | "signal";
  noOutputTimedOut: boolean;
}

export type RunCommandWithTimeout = (
  argv: readonly string[],
  optionsOrTimeoutMs: CommandOptions | number,
) => Promise<CommandResult>;

export type EnqueueSystemEvent = (
  text: string,
  options: { sessionKey: string; contextKey?: string | null },
) => boolean;

export type Inject = (injection: {
  sessionKey: string;
  text: string;
  idempotencyKey: string;
}) => Promise<unknown>;

export function optionsOf(given: CommandOptions | number | undefined): CommandOptions {
  return typeof given === "number" ? { timeoutMs: given } : (given ?? {});
}

/** Programs that are still running when the plugin's own disposers have finished are stopped. */
export function commandRunnerFor(scope: PluginScope): RunCommandWithTimeout {
  const running = new Map<Promise<unknown>, AbortController>();
  scope.defer("running commands", () => {
    for (const controller of running.values()) controller.abort();
    return running.size > 0 ? Promise.allSettled(running.keys()) : undefined;
  });

  return scope.method((argv, given) => {
    const controller = new AbortController();
    const result: Promise<CommandResult> = import("./run-command.js")
      .then(({ runCommand }) => runCommand(argv, optionsOf(given), controller.signal))
      .finally(() => running.delete(result));
    running.set(result, controller);
    return result;
  });
}

/** A system event is a next-turn injection, so it survives a restart and obeys the same grant. */
export function systemEventsFor(scope: PluginScope, inject: Inject): EnqueueSystemEvent {
  const enqueue: EnqueueSystemEvent = (given, options) => {
    const sessionKey = options?.sessionKey?.trim();
    if (!sessionKey) {
      throw new HoldfastError("INVALID_REQUEST", "A system event needs a sessionKey.", {
        field: "sessionKey",
      });
    }
    const text = given.trim();
    if (text === "" || scope.plugin.settings?.hooks?.allowPromptInjection === false) return false;

    const identity = JSON.stringify([options.contextKey, text]);
    const idempotencyKey = `system:${createHash("sha256").update(identity).digest("base64url")}`;
    inject({ sessionKey, text: `System: ${text}`, idempotencyKey }).catch((error: unknown) =>
      scope.logger.warn(`enqueueSystemEvent queued nothing: ${messageOf(error)}`),
    );
    return true;
  };
  return scope.method(enqueue, () => false);
}
