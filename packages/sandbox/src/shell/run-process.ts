import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { HoldfastError } from "@holdfast/registry-core";
import type { SandboxBackendCommandResult } from "../types/backend.js";

export const MAX_OUTPUT_BYTES: number = 100 * 1024 * 1024;
const KILL_AFTER_MS = 1000;

export interface RunProcessOptions {
  argv: readonly string[];
  /** The process's whole environment. */
  env: NodeJS.ProcessEnv;
  cwd?: string | undefined;
  /** If a stream fails, the process is ended and the run rejects with the stream's error. */
  stdin?: Buffer | string | Readable | undefined;
  signal?: AbortSignal | undefined;
  allowFailure?: boolean | undefined;
  formatFailure?: ((stderr: string, exitCode: number) => string) | undefined;
  /** Hears the output as it comes. The result still has all of it. */
  onStdout?: ((chunk: Buffer) => void) | undefined;
}

/** Runs a local program to its end. Death by a signal gives the code that a shell would. */
export async function runProcess(options: RunProcessOptions): Promise<SandboxBackendCommandResult> {
  const result = await collect(options);
  if (result.code === 0 || options.allowFailure) return result;

  const stderr = result.stderr.toString();
  const message = options.formatFailure?.(stderr, result.code) ?? stderr.trim();
  const fallback = `${options.argv[0]} exited with code ${result.code}.`;
  throw Object.assign(new Error(message || fallback), result);
}

/** Named `AbortError` whatever the signal's reason, which becomes its cause. */
export function abortError(signal: AbortSignal | undefined): Error {
  const error = new Error("The operation was aborted.", { cause: signal?.reason });
  return Object.assign(error, { name: "AbortError" });
}

function collect(options: RunProcessOptions): Promise<SandboxBackendCommandResult> {
  const { argv, env, cwd, stdin, signal } = options;
  const [program, ...args] = argv;
  if (!program) {
    throw new HoldfastError("SANDBOX_INVALID_ARGUMENT", "The command's argv is empty.");
  }
  if (signal?.aborted) throw abortError(signal);

  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { env, cwd });
    let failure: Error | undefined;
    let killTimer: NodeJS.Timeout | undefined;
    let outputBytes = 0;

    function stop(reason: Error): void {
      if (failure) return;
      failure = reason;
      child.kill("SIGTERM");
      killTimer = setTimeout(() => child.kill("SIGKILL"), KILL_AFTER_MS);
      // A grandchild may hold these open for ever.
      child.stdout.destroy();
      child.stderr.destroy();
    }

    function gather(stream: Readable): Buffer[] {
      const chunks: Buffer[] = [];
      stream.on("data", (chunk: Buffer) => {
        outputBytes += chunk.length;
        if (outputBytes > MAX_OUTPUT_BYTES) stop(outputTooLarge(argv));
        else chunks.push(chunk);
      });
      return chunks;
    }

    const onAbort = (): void => stop(abortError(signal));
    child.on("error", (error) => (failure ??= spawnFailure(error, options)));
    child.on("close", (code, signalName) => {
      clearTimeout(killTimer);
      signal?.removeEventListener("abort", onAbort);
      if (failure) return reject(failure);
      resolve({
        stdout: Buffer.concat(stdout),
        stderr: Buffer.concat(stderr),
        code: code ?? 128 + (signalName ? constants.signals[signalName] : 0),
      });
    });
    const stdout = gather(child.stdout);
    const stderr = gather(child.stderr);
    if (options.onStdout) child.stdout.on("data", options.onStdout);
    signal?.addEventListener("abort", onAbort, { once: true });

    // A program may exit without reading its input; its exit code tells the story.
    child.stdin.on("error", () => {});
    if (stdin === undefined || typeof stdin === "string" || Buffer.isBuffer(stdin)) {
      child.stdin.end(stdin);
    } else {
      stdin.on("error", stop).pipe(child.stdin);
      child.on("close", () => stdin.destroy());
    }
  });
}

function outputTooLarge([program]: readonly string[]): Error {
  return new HoldfastError("SANDBOX_OUTPUT_TOO_LARGE", `${program} wrote more than 100 MiB.`, {
    remedy: "Send the output to a file, and read it in parts.",
  });
}

function spawnFailure(cause: NodeJS.ErrnoException, { argv, cwd }: RunProcessOptions): Error {
  if (cause.code !== "ENOENT") return cause;
  // The system reports a missing directory and a missing program alike.
  if (cwd !== undefined && !existsSync(cwd)) {
    const problem = `Cannot run ${argv[0]} in ${cwd}: there is no such directory.`;
    return new HoldfastError("SANDBOX_DIRECTORY_MISSING", problem, { cause });
  }
  return new HoldfastError("SANDBOX_PROGRAM_MISSING", `The program "${argv[0]}" was not found.`, {
    remedy: "Install it, or put it on the PATH.",
    details: { program: argv[0] },
    cause,
  });
}
