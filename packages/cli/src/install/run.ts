import { spawn } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { HoldfastError } from "@holdfast/registry-core";

const KEPT_OUTPUT = 1_000_000;
const SHOWN_LINES = 15;
const OUTPUT_GRACE_MS = 500;

export interface RunOptions {
  cwd: string;
  signal: AbortSignal;
  env?: NodeJS.ProcessEnv;
}

/** Runs the user's own npm or git, with no shell. It has ended by the time this settles. */
export async function run(
  program: "npm" | "git",
  args: string[],
  { cwd, signal, env }: RunOptions,
): Promise<void> {
  signal.throwIfAborted();
  const child = spawn(program, args, {
    cwd,
    signal,
    // npm puts off a SIGTERM until its downloads end, and all that it wrote is thrown away.
    killSignal: "SIGKILL",
    env: { ...process.env, HOLDFAST_TOKEN: undefined, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  let output = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    output = (output + text).slice(-KEPT_OUTPUT);
  });
  const closed = new Promise((resolve) => child.on("close", resolve));
  const code = await new Promise<number | null>((resolve, reject) => {
    child.on("exit", resolve).on("error", (cause) => {
      if (signal.aborted) return;
      const problem = `${program} could not be started (${cause.message}).`;
      const remedy = `Install ${program}, and put it on the PATH.`;
      reject(new HoldfastError("INSTALL_FAILED", problem, { remedy }));
    });
  });
  signal.throwIfAborted();
  if (code === 0) return;

  // A script's own child may keep the pipe open.
  await Promise.race([closed, delay(OUTPUT_GRACE_MS)]);
  const lines = output.split("\n").filter((line) => line.trim() && !/log files/i.test(line));
  const said = lines.slice(0, SHOWN_LINES).join("\n");
  throw new HoldfastError("INSTALL_FAILED", `${program} ${args[0]} failed:\n${said}`);
}
