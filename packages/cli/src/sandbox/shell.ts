import { spawnSync } from "node:child_process";
import { HoldfastError } from "@holdfast/registry-core";
import type { Sandbox, SandboxExecResult, SandboxTerminal } from "@holdfast/sandbox";
import { interruptSignal } from "../interrupt.js";
import { printJson } from "../output.js";
import { runInSandbox, type RunOptions } from "./session.js";

const BEST_SHELL = "if command -v bash >/dev/null 2>&1; then exec bash -i; else exec sh -i; fi";

/** Undoes what a full-screen program may have set: its screen, mouse, paste mode, cursor, colours. */
const RESET_SCREEN =
  "\u001B[?1047l\u001B[?1000l\u001B[?1002l\u001B[?1003l\u001B[?1006l\u001B[?2004l\u001B[?25h\u001B[0m";

export async function shell(options: RunOptions): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new HoldfastError("TERMINAL_NEEDED", "An interactive shell needs a terminal.", {
      remedy: "In a script or a pipe, use `holdfast sandbox exec -- sh`.",
    });
  }
  const signal = interruptSignal();
  const result = await runInSandbox(options, signal, (box) => interact(box, options, signal));
  if (options.json) printJson({ ok: result.exitCode === 0, ...result });
}

async function interact(
  sandbox: Sandbox,
  { workdir, env }: RunOptions,
  signal: AbortSignal,
): Promise<SandboxExecResult> {
  const { stdin, stdout } = process;
  const { TERM } = process.env;
  let detach: (() => void) | undefined;
  let result: SandboxExecResult | undefined;
  try {
    result = await sandbox.exec({
      command: BEST_SHELL,
      workdir,
      env: { ...(TERM && { TERM }), ...env },
      stdout,
      signal,
      terminal: { ...sizeNow(), onOpen: (terminal) => (detach = attach(terminal)) },
    });
    return result;
  } finally {
    if (detach && result?.outcome !== "exited") stdout.write(`${RESET_SCREEN}\r\n`);
    detach?.();
    stdin.pause();
  }
}

/** Hands every key to the sandbox, Ctrl+C included. Gives the function that undoes it. */
function attach(terminal: SandboxTerminal): () => void {
  const { stdin, stdout } = process;
  const type = (keys: Buffer): void => terminal.write(keys);
  const resize = (): void => {
    const { cols, rows } = sizeNow();
    terminal.resize(cols, rows);
  };

  // A terminal that has hung up fails each call, and its SIGHUP ends the shell.
  stdin.on("error", () => {});
  stdin.setRawMode(true);
  // Node's raw mode still turns LF into CRLF, which breaks full-screen programs. Leaving it
  // restores this setting too.
  spawnSync("stty", ["-opost"], { stdio: ["inherit", "ignore", "ignore"] });
  stdin.on("data", type);
  stdout.on("resize", resize);
  resize();

  return () => {
    stdout.off("resize", resize);
    stdin.off("data", type);
    stdin.setRawMode(false);
  };
}

/** A terminal that nobody has sized reports 0. */
function sizeNow(): { cols: number; rows: number } {
  return { cols: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
}
