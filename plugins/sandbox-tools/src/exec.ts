import { Writable } from "node:stream";
import { textResult, type Tool } from "@holdfast/agent-hooks/plugin";
import type { SandboxExecResult } from "@holdfast/sandbox/plugin";
import { BoundedOutput } from "./bounded-output.js";
import type { WithSandbox } from "./with-sandbox.js";

const DEFAULT_TIMEOUT_SECONDS = 300;
const MAX_TIMEOUT_SECONDS = 24 * 60 * 60;

const PARAMETERS = {
  type: "object",
  properties: {
    command: { type: "string", minLength: 1, description: "A command line for /bin/sh." },
    workdir: { type: "string", description: "Where to run it. By default, the workspace." },
    env: {
      type: "object",
      additionalProperties: { type: "string" },
      description: "Environment variables to add.",
    },
    timeoutSeconds: {
      type: "number",
      minimum: 0,
      maximum: MAX_TIMEOUT_SECONDS,
      description: `When to stop it: ${DEFAULT_TIMEOUT_SECONDS} by default, and 0 for never.`,
    },
  },
  required: ["command"],
  additionalProperties: false,
} as const;

export function execTool(withSandbox: WithSandbox): Tool<typeof PARAMETERS> {
  return {
    name: "exec",
    label: "Run a command",
    description:
      "Runs a shell command in your sandbox, with no input, and gives its stdout and stderr " +
      "together. Of long output you get the start and the end. Files in the workspace last " +
      "between calls; the directory and variables do not.",
    parameters: PARAMETERS,
    async execute(_id, params, signal) {
      const { command, workdir, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = params;
      const output = new BoundedOutput();
      const result = await withSandbox(signal, (sandbox) =>
        sandbox.exec({
          command,
          workdir: workdir || undefined,
          env: params.env as Record<string, string> | undefined,
          stdout: streamInto(output),
          stderr: streamInto(output),
          timeoutMs: Math.ceil(timeoutSeconds * 1000) || undefined,
          signal,
        }),
      );

      const parts = [output.text().replace(/\n$/, ""), ...notesOn(result, timeoutSeconds)];
      const text = parts.filter(Boolean).join("\n") || "[No output.]";
      if (result.outcome !== "exited") throw new Error(text);
      return textResult(text, { exitCode: result.exitCode, omittedBytes: output.omittedBytes });
    },
  };
}

function streamInto(output: BoundedOutput): Writable {
  return new Writable({
    write(chunk: Buffer, _encoding, done) {
      output.add(chunk);
      done();
    },
  });
}

function notesOn(result: SandboxExecResult, timeoutSeconds: number): string[] {
  if (result.outcome === "exited") {
    return result.exitCode === 0 ? [] : [`[The command exited with code ${result.exitCode}.]`];
  }
  const ending = endingOf(result, timeoutSeconds);
  if (result.stopConfirmed) return [ending];
  const reason = result.stopFailure ? `: ${result.stopFailure}` : ".";
  return [ending, `[It may still be running, since its end could not be confirmed${reason}]`];
}

function endingOf(result: SandboxExecResult, timeoutSeconds: number): string {
  if (result.outcome === "transport-failed") {
    return `[The sandbox failed, so the command's result is unknown: ${result.cause}]`;
  }
  if (result.outcome === "timed-out") return `[The command timed out after ${timeoutSeconds} s.]`;
  return "[The command was cancelled.]";
}
