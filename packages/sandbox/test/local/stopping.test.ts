import { beforeEach, expect, test } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { needProgram } from "../../../../test-support/programs.js";
import { localBackend } from "../../src/backends/local/index.js";
import { resolveSandboxConfig } from "../../src/config.js";
import { runProcess } from "../../src/shell/run-process.js";
import type { BuiltInContext } from "../../src/types/service.js";
import { evasive, PATIENTLY, processFiles, scratchDir, sleepers } from "../bridge/support.js";
import { openLocal } from "./support.js";

beforeEach((context) => void needProgram(context, "bwrap", "bubblewrap"));

function bareHandle() {
  const dir = scratchDir();
  return localBackend({ env: process.env } as BuiltInContext).factory({
    sessionKey: "main",
    scopeKey: "main",
    workspaceDir: dir,
    agentWorkspaceDir: dir,
    cfg: resolveSandboxConfig({}, undefined, { workspaceRoot: dir }),
    runtimeId: "test",
    assertRuntimeCurrent() {},
  });
}

test("SB-47 after 20 timeouts and aborts no descendant is alive, and the next command runs", async () => {
  const clock = manualClock();
  const { start, run } = await openLocal({ clock });
  const [{ sleep, alive }, neighbour] = [sleepers(), sleepers()];
  void start(neighbour.sleep).result;

  for (let round = 0; round < 20; round++) {
    const stop = new AbortController();
    const { result } = start(evasive(sleep), { timeoutMs: 100, signal: stop.signal });
    await expect.poll(alive, PATIENTLY).toHaveLength(6);
    if (round % 2) stop.abort();
    else await clock.advance(100);
    const outcome = round % 2 ? "aborted" : "timed-out";
    expect(await result).toEqual({ outcome, exitCode: null, stopConfirmed: true });
    expect(alive()).toEqual([]);
  }

  expect(neighbour.alive()).toHaveLength(1);
  expect(await run("echo next")).toEqual({ outcome: "exited", exitCode: 0, output: "next\n" });
});

test("SB-47 a stop while bubblewrap is still starting leaves nothing", async () => {
  const { run } = await openLocal();
  const { sleep } = sleepers();
  for (let timeoutMs = 1; timeoutMs <= 20; timeoutMs++) {
    expect(await run(sleep, { timeoutMs })).toMatchObject({ stopConfirmed: true });
    const left = processFiles("cmdline").filter(({ text }) => text.includes(sleep.slice(6)));
    expect(left).toEqual([]);
  }
});

test("SB-47 an aborted runShellCommand ends its descendants", async () => {
  const handle = await bareHandle();
  const { sleep, alive } = sleepers();
  const stop = new AbortController();
  const running = handle.runShellCommand({ script: evasive(sleep), signal: stop.signal });
  await expect.poll(alive, PATIENTLY).toHaveLength(6);
  stop.abort();
  await expect(running).rejects.toMatchObject({ name: "AbortError" });
  expect(alive()).toEqual([]);
});

test("an interrupt reaches the command, and spares bubblewrap", async () => {
  const handle = await bareHandle();
  const { sleep, alive } = sleepers();
  const cleanup = handle.prepareProcessCleanup!({});
  expect(await cleanup.interrupt(1000)).toBe(false);
  const command = `trap 'exit 7' INT; ${sleep}`;
  const spec = await handle.buildExecSpec({ command, env: cleanup.env, usePty: false });
  const running = runProcess({ ...spec, allowFailure: true });
  await expect.poll(alive, PATIENTLY).toHaveLength(1);
  expect(await cleanup.interrupt(1000)).toBe(true);
  expect((await running).code).toBe(7);
});

test("SB-46 a command without a terminal leaves its caller's session", async () => {
  const handle = await bareHandle();
  // A session that began outside the namespace shows as 0.
  const { stdout } = await handle.runShellCommand({ script: "cut -d' ' -f6 /proc/self/stat" });
  expect(Number(stdout)).toBeGreaterThan(0);
});

test("SB-10 a recreate ends the commands of its own runtime", async () => {
  const [ours, theirs] = [await openLocal(), await openLocal()];
  const { sleep, alive } = sleepers();
  const running = ours.start(sleep).result;
  void theirs.start(sleep).result;
  await expect.poll(alive, PATIENTLY).toHaveLength(2);
  await ours.service.recreate({ all: true });
  expect(alive()).toHaveLength(1);
  expect(await running).toMatchObject({ outcome: "transport-failed" });
});
