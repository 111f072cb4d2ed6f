import { expect } from "vitest";
import type { Sandbox } from "../types/service.js";
import { type Checks, output, type Ran, run } from "./trial.js";

/**
 * Leaves an orphan that ignores the gentle signals, holds none of the command's streams, and keeps
 * writing a file. If nothing stops it, it ends with its workspace or after a minute.
 */
const WITH_DESCENDANT = [
  `beat='trap "" HUP INT TERM; n=0; while [ $((n += 1)) -le 600 ] && echo > "$PWD/beat"; do sleep 0.1; done'`,
  `($(command -v setsid) /bin/sh -c "$beat" </dev/null >/dev/null 2>&1 &)`,
  "until [ -e beat ]; do sleep 0.05; done",
  "echo started",
  "sleep 60",
].join("\n");

export const lifecycleChecks: Checks = {
  async "ends a command's descendants on an abort (SB-47)"(trial) {
    const sandbox = await trial.open();
    const abort = new AbortController();
    const options = { signal: abort.signal, onStdout: () => abort.abort() };
    await expectStopped(sandbox, await run(sandbox, WITH_DESCENDANT, options), "aborted");
  },

  async "ends a command's descendants on a timeout (SB-47)"(trial) {
    const sandbox = await trial.open();
    await output(sandbox, "true");
    // The limit grows until the command has had the time to start.
    let result: Ran;
    let timeoutMs = 500;
    do {
      result = await run(sandbox, WITH_DESCENDANT, { timeoutMs: (timeoutMs *= 2) });
    } while (result.outcome === "timed-out" && result.stdout.length === 0 && timeoutMs < 30_000);
    await expectStopped(sandbox, result, "timed-out");
  },

  async "comes back to the same runtime after a restart (SB-6)"(trial) {
    const first = await trial.open();
    await output(first, "echo kept > file");
    const service = await trial.start();

    const second = await trial.open();
    expect(second.runtimeId, "the runtime's id").toBe(first.runtimeId);
    expect(await output(second, "cat file"), "its files").toBe("kept\n");
    expect((await service.list()).runtimes, "the runtimes").toHaveLength(1);
  },

  async "removes a runtime, and makes a fresh one (SB-15)"(trial) {
    const service = await trial.start({ workspaceAccess: "none" });
    const first = await trial.open();
    await output(first, "touch old");
    await first.close();
    const listed = (await service.list()).runtimes;

    const { removed, failed } = await service.recreate({ all: true });
    if (!service.getSandboxBackendManager(first.backendId)) {
      expect(failed, "a removal without a manager").toHaveLength(1);
      return;
    }
    expect(listed, "the runtime in use").toMatchObject([{ running: true, configLabelMatch: true }]);
    expect(failed, "failed removals").toEqual([]);
    expect(removed, "removals").toMatchObject([{ runtimeId: first.runtimeId }]);
    expect(await output(await trial.open(), "ls -A"), "the new runtime").not.toContain("old");
  },
};

async function expectStopped(sandbox: Sandbox, result: Ran, outcome: string): Promise<void> {
  const { stdout, stderr, ...report } = result;
  expect(stdout.toString(), `the command's start\n${stderr.toString()}`).toBe("started\n");
  const after = await output(sandbox, "rm beat; sleep 0.5; ls");
  expect(after, "a descendant is still writing").not.toContain("beat");
  expect(report, "the result").toEqual({ outcome, exitCode: null, stopConfirmed: true });
}
