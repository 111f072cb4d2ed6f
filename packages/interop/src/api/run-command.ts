import { spawn } from "node:child_process";
import type { Readable } from "node:stream";
import type { CommandOptions, CommandResult } from "./system.js";

const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;
const KILL_AFTER_MS = 1000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs a program without a shell. It rejects only if the program cannot be started. */
export function runCommand(
  argv: readonly string[],
  options: CommandOptions,
  disposal?: AbortSignal,
): Promise<CommandResult> {
  const { cwd, input, timeoutMs, noOutputTimeoutMs } = options;
  const signals = [options.signal, disposal].filter((it) => it !== undefined);
  const env = { ...(options.baseEnv ?? process.env), ...options.env };
  // A process group of its own, so that stopping it stops what it started.
  const detached = process.platform !== "win32" && options.killProcessTree !== false;

  return new Promise((resolve, reject) => {
    const [program = "", ...args] = argv;
    const child = spawn(program, args, { cwd, env, detached });
    let stoppedBy: CommandResult["termination"] | undefined;
    let killTimer: NodeJS.Timeout | undefined;

    function kill(signal: NodeJS.Signals): void {
      if (child.pid === undefined) return;
      try {
        if (detached) process.kill(-child.pid, signal);
        else child.kill(signal);
      } catch {
        // The group has ended already.
      }
    }

    function stop(cause: CommandResult["termination"]): void {
      if (stoppedBy) return;
      stoppedBy = cause;
      kill("SIGTERM");
      killTimer = setTimeout(() => {
        kill("SIGKILL");
        // A process that left the group may hold these open for ever.
        child.stdout.destroy();
        child.stderr.destroy();
      }, KILL_AFTER_MS);
    }

    const deadline = after(timeoutMs, () => stop("timeout"));
    const silence = after(noOutputTimeoutMs, () => stop("no-output-timeout"));
    const stdout = gather(child.stdout, limitOf(options, "stdout"), silence);
    const stderr = gather(child.stderr, limitOf(options, "stderr"), silence);
    const onAbort = (): void => stop("signal");
    for (const signal of signals) signal.addEventListener("abort", onAbort);
    if (signals.some(({ aborted }) => aborted)) onAbort();

    child.on("error", reject);
    child.on("close", (code, signal) => {
      for (const timer of [deadline, silence, killTimer]) clearTimeout(timer);
      for (const it of signals) it.removeEventListener("abort", onAbort);
      if (stoppedBy) kill("SIGKILL");
      resolve({
        pid: child.pid,
        stdout: Buffer.concat(stdout.chunks).toString(),
        stderr: Buffer.concat(stderr.chunks).toString(),
        stdoutTruncatedBytes: stdout.dropped || undefined,
        stderrTruncatedBytes: stderr.dropped || undefined,
        // A program that answers SIGTERM by exiting with 0 has still not done its work.
        code: stoppedBy && code === 0 ? null : code,
        signal,
        killed: stoppedBy !== undefined,
        termination: stoppedBy ?? (signal ? "signal" : "exit"),
        noOutputTimedOut: stoppedBy === "no-output-timeout",
      });
    });
    // A program may exit without reading its input; its exit code tells the story.
    child.stdin.on("error", () => {}).end(input);
  });
}

function after(ms: number | undefined, act: () => void): NodeJS.Timeout | undefined {
  return ms !== undefined && ms > 0 ? setTimeout(act, Math.min(ms, LONGEST_TIMER_MS)) : undefined;
}

function limitOf({ maxOutputBytes: limit }: CommandOptions, stream: "stdout" | "stderr"): number {
  return (typeof limit === "object" ? limit[stream] : limit) ?? MAX_OUTPUT_BYTES;
}

/** Keeps the last `limit` bytes, where a program says why it failed. */
function gather(
  stream: Readable,
  limit: number,
  silence: NodeJS.Timeout | undefined,
): { chunks: Buffer[]; dropped: number } {
  const output = { chunks: [] as Buffer[], dropped: 0 };
  let total = 0;
  stream.on("data", (chunk: Buffer) => {
    silence?.refresh();
    output.chunks.push(chunk);
    total += chunk.length;
    while (total - output.dropped > limit && output.chunks.length > 0) {
      const oldest = output.chunks.shift() as Buffer;
      const cut = Math.min(oldest.length, total - output.dropped - limit);
      if (cut < oldest.length) output.chunks.unshift(oldest.subarray(cut));
      output.dropped += cut;
    }
  });
  return output;
}
