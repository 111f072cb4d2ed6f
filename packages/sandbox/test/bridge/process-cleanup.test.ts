import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createProcessCleanup, stoppableCommand } from "../../src/shell/process-cleanup.js";
import { evasive, PATIENTLY, runShell, scratchDir, sleepers, SYSTEM_ENV } from "./support.js";

function prepare({ ownSession = false } = {}) {
  const cleanup = createProcessCleanup(runShell, SYSTEM_ENV);
  const { env } = cleanup;
  return {
    cleanup,
    leftovers: () => readdirSync("/tmp").filter((name) => name.includes(env.HOLDFAST_EXEC_ID!)),
    start: (command: string) => {
      const args = ["-c", stoppableCommand(command, env)];
      const child = spawn("/bin/sh", args, { env, stdio: "ignore", detached: ownSession });
      onTestFinished(() => void child.kill("SIGKILL"));
      return once(child, "exit");
    },
  };
}

test("SB-47 a stop ends descendants that hide, and no other command's process", async () => {
  const [ours, theirs] = [sleepers(), sleepers()];
  const command = prepare();
  void command.start(evasive(ours.sleep));
  void prepare().start(`exec ${theirs.sleep}`);
  await expect.poll(ours.alive, PATIENTLY).toHaveLength(6);
  await expect.poll(theirs.alive, PATIENTLY).toHaveLength(1);

  await command.cleanup.terminate();

  expect(ours.alive()).toEqual([]);
  expect(theirs.alive()).toHaveLength(1);
  expect(command.leftovers()).toEqual([]);
});

test("SB-47 an orphan without any mark is found by its session", async () => {
  const { sleep, alive } = sleepers();
  const { start, cleanup } = prepare({ ownSession: true });
  void start(`(env -i ${sleep} 9>&- &); ${sleep}`);
  await expect.poll(alive, PATIENTLY).toHaveLength(2);
  await cleanup.terminate();
  expect(alive()).toEqual([]);
});

test("SB-47 a command that keeps forking is stopped", async () => {
  const { sleep, alive } = sleepers();
  const { start, cleanup } = prepare();
  void start(`for i in $(seq 300); do env -i ${sleep} 9>&- & sleep 0.01; done`);
  await expect.poll(alive, PATIENTLY).not.toEqual([]);
  await cleanup.terminate();
  expect(alive()).toEqual([]);
});

test("SB-47 a command that arrives after its stop does not start", async () => {
  const proof = join(scratchDir(), "ran");
  const { start, cleanup, leftovers } = prepare();
  await cleanup.terminate();
  expect(await start(`touch ${proof}`)).toEqual([137, null]);
  expect(existsSync(proof)).toBe(false);
  expect(leftovers()).toEqual([]);
});

test("an interrupt reaches a running command, and says so when there is none", async () => {
  const { sleep, alive } = sleepers();
  const { start, cleanup } = prepare();
  expect(await cleanup.interrupt(20_000)).toBe(false);
  const exit = start(`trap 'exit 7' INT; ${sleep}`);
  await expect.poll(alive, PATIENTLY).toHaveLength(1);
  expect(await cleanup.interrupt(20_000)).toBe(true);
  expect(await exit).toEqual([7, null]);
});

test.for<[string, typeof runShell]>([
  ["no route", () => Promise.reject(new Error("no route"))],
  ["it has no awk", (params) => runShell({ ...params, script: `PATH=/none; ${params.script}` })],
  ["exit code 0", () => runShell({ script: "true" })],
])("SB-47 a stop that cannot be confirmed rejects: %s", async ([reason, run]) => {
  await expect(createProcessCleanup(run, {}).terminate()).rejects.toMatchObject({
    code: "SANDBOX_STOP_UNCONFIRMED",
    message: expect.stringContaining(reason),
  });
});
