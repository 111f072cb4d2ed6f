import { Writable } from "node:stream";
import { shellCommand } from "@holdfast/sandbox/backend-kit";
import { interruptSignal } from "../interrupt.js";
import { printJson } from "../output.js";
import { runInSandbox, type RunOptions } from "./session.js";

export interface ExecOptions extends RunOptions {
  timeout?: number | undefined;
}

const MAX_JSON_OUTPUT_BYTES = 16 * 1024 * 1024;

export async function exec(words: string[], options: ExecOptions): Promise<void> {
  const { workdir, env, timeout: timeoutMs, json } = options;
  const signal = interruptSignal();
  const kept = json ? { stdout: new KeptOutput(), stderr: new KeptOutput() } : undefined;
  const { stdout, stderr } = kept ?? process;
  // `exec`, since a shell's own `echo` would read backslashes in the words.
  const command = `exec ${shellCommand(words)}`;

  const request = { command, workdir, env, timeoutMs, signal, stdout, stderr };
  const result = await runInSandbox(options, signal, (sandbox) =>
    sandbox.exec({ ...request, stdin: process.stdin }),
  );
  if (!kept) return;
  printJson({
    ok: result.exitCode === 0,
    ...result,
    stdout: kept.stdout.text(),
    stderr: kept.stderr.text(),
    truncated: kept.stdout.isTruncated || kept.stderr.isTruncated,
  });
}

/** Keeps the start of what is written to it. */
class KeptOutput extends Writable {
  isTruncated = false;
  readonly #chunks: Buffer[] = [];
  #room = MAX_JSON_OUTPUT_BYTES;

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    if (this.#room > 0) this.#chunks.push(chunk.subarray(0, this.#room));
    this.#room -= chunk.length;
    this.isTruncated = this.#room < 0;
    done();
  }

  text(): string {
    return Buffer.concat(this.#chunks).toString();
  }
}
