import { messageOf } from "@holdfast/registry-core";
import { runProcess } from "@holdfast/sandbox/backend-kit";

export interface PluginCommand {
  argv: readonly string[];
  timeoutMs: number;
  cwd?: string | undefined;
  /** Added to the host's environment. */
  env?: NodeJS.ProcessEnv | undefined;
}

/** Never rejects: a program that is missing or too slow gives code 1, and the cause as `stderr`. */
export async function runPluginCommandWithTimeout(
  command: PluginCommand,
): Promise<{ code: number; stdout: string; stderr: string }> {
  const { argv, timeoutMs, cwd } = command;
  const env = { ...process.env, ...command.env };
  let signal: AbortSignal | undefined;
  try {
    signal = AbortSignal.timeout(Math.ceil(timeoutMs));
    const { code, stdout, stderr } = await runProcess({
      argv,
      env,
      cwd,
      signal,
      allowFailure: true,
    });
    return { code, stdout: stdout.toString(), stderr: stderr.toString() };
  } catch (error) {
    const stderr = signal?.aborted
      ? `${argv[0]} timed out after ${timeoutMs} ms.`
      : messageOf(error);
    return { code: 1, stdout: "", stderr };
  }
}
