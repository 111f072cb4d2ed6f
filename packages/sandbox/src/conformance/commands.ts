import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { PassThrough } from "node:stream";
import { expect } from "vitest";
import { shellCommand, shellQuote } from "../shell/quote.js";
import { BINARY, nulTerminated, ODD_TEXTS } from "./samples.js";
import { type Checks, HOST_ONLY_VARIABLE, output, run } from "./trial.js";

const PRINT_EACH = String.raw`printf '%s\0'`;

export const commandChecks: Checks = {
  async "passes on exit codes (SB-47)"(trial) {
    const sandbox = await trial.open();
    for (const exitCode of [0, 1, 125, 255]) {
      const result = await run(sandbox, `exit ${exitCode}`);
      expect(result, "the exit code").toMatchObject({ outcome: "exited", exitCode });
    }
  },

  async "carries input, output and errors byte for byte"(trial) {
    const sandbox = await trial.open();
    const { stdout, stderr } = await run(sandbox, "tee copy; cat copy copy >&2", { stdin: BINARY });
    expect(stdout.equals(BINARY), "stdout is what stdin was").toBe(true);
    expect(stderr.equals(Buffer.concat([BINARY, BINARY])), "stderr is whole").toBe(true);
  },

  async "leaves odd arguments as they are"(trial) {
    const sandbox = await trial.open();
    const printed = await output(sandbox, `${PRINT_EACH} ${shellCommand(ODD_TEXTS)}`);
    expect(printed, "a command's arguments").toBe(nulTerminated(ODD_TEXTS));

    const handle = await trial.handleOf(sandbox);
    const script = `${PRINT_EACH} "$@"; cat; exit 3`;
    const params = { script, args: ODD_TEXTS, stdin: "input" };
    const { stdout, code } = await handle.runShellCommand({ ...params, allowFailure: true });
    expect(stdout.toString(), "a script's arguments").toBe(`${nulTerminated(ODD_TEXTS)}input`);
    expect(code, "a script's exit code").toBe(3);
    await expect(handle.runShellCommand(params), "a failed script").rejects.toHaveProperty("code");
  },

  async "leaves odd and long environment values as they are (SB-38)"(trial) {
    const sandbox = await trial.open();
    const values = [...ODD_TEXTS, "long 🦀 ".repeat(8000)];
    const env = Object.fromEntries(values.map((value, index) => [`VALUE_${index}`, value]));
    const words = Object.keys(env).map((name) => `"\${${name}-unset}"`);
    // A second shell sees only what was exported.
    const command = `/bin/sh -c ${shellQuote(`${PRINT_EACH} ${words.join(" ")}`)}`;
    expect(await output(sandbox, command, { env }), "the values").toBe(nulTerminated(values));
  },

  async "gives a command neither the host's variables nor another command's (SB-31)"(trial) {
    const sandbox = await trial.open();
    await output(sandbox, "export EXPORTED=1", { env: { GIVEN: "1" } });
    const names = (await output(sandbox, "env")).split("\n").map((line) => line.split("=")[0]);
    for (const name of [HOST_ONLY_VARIABLE, "GIVEN", "EXPORTED"]) {
      expect(names.includes(name), `${name} leaked`).toBe(false);
    }
  },

  async "shows no environment value in any process's arguments (SB-38)"(trial) {
    const sandbox = await trial.open();
    const secret = randomUUID();
    const env = { PLAIN: secret, ODD: `it's\n${secret}` };

    const handle = await trial.handleOf(sandbox);
    const spec = await handle.buildExecSpec({ command: "true", env, usePty: false });
    const token = spec.finalizeToken;
    await handle.finalizeExec?.({ status: "failed", exitCode: null, timedOut: false, token });
    expect(spec.argv.join(" "), "the transport's arguments").not.toContain(secret);

    // The command waits on its input while the host's processes are listed.
    const stdin = new PassThrough();
    let onHost: Promise<string> | undefined;
    const onStdout = (): void => void (onHost ??= hostArguments().finally(() => stdin.end()));
    const command = "echo started; cat; cat /proc/[0-9]*/cmdline 2>/dev/null; true";
    const inSandbox = await output(sandbox, command, { env, stdin, onStdout });
    expect(inSandbox.includes(secret), "a value shows in the sandbox").toBe(false);
    expect((await onHost)?.includes(secret), "a value shows on the host").toBe(false);
  },

  async "starts in its workdir, or in the directory asked for"(trial) {
    const sandbox = await trial.open();
    const name = "-a $dir's name";
    const here = await output(sandbox, `mkdir -- ${shellQuote(name)} && pwd -P`);
    const workdir = await output(sandbox, `cd ${shellQuote(sandbox.workdir)} && pwd -P`);
    expect(here, "the first directory").toBe(workdir);
    const there = await output(sandbox, "pwd -P", { workdir: name });
    expect(there, "the directory asked for").toBe(`${here.trimEnd()}/${name}\n`);

    const astray = await run(sandbox, "echo ran", { workdir: "missing" }).catch(() => undefined);
    expect(astray?.stdout.toString() ?? "", "a missing directory").not.toContain("ran\n");
  },
};

async function hostArguments(): Promise<string> {
  if (process.platform !== "linux") {
    return execFileSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8" });
  }
  const pids = (await readdir("/proc")).filter((name) => /^\d+$/.test(name));
  const lines = pids.map((pid) => readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => ""));
  return (await Promise.all(lines)).join("\n");
}
