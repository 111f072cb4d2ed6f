import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { defineContract, definePlugin } from "@holdfast/registry-core";
import { describe, expect, test, vi } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { testRegistry } from "../../../test-support/registry.js";
import { interopContract } from "../src/index.js";
import { openclawPlugin } from "./support.js";

async function runtimeOf(options = {}) {
  const logged: string[] = [];
  const registry = testRegistry({
    contracts: [interopContract(options)],
    log: (_, message) => void logged.push(message),
  });
  let runtime;
  await registry.load(
    definePlugin({ id: "demo", register: (api) => void (runtime = api.runtime) }),
  );
  return { registry, runtime, logged };
}

describe("IO-3 runCommandWithTimeout", () => {
  const sh = (script: string) => ["sh", "-c", script];
  const isRunning = (pid: string) =>
    existsSync(`/proc/${pid}`) && !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

  test("passes arguments as text, with input, env and cwd, and resolves on failure", async () => {
    const { runCommandWithTimeout: run } = (await runtimeOf()).runtime.system;
    const argv = [...sh('cat - note; echo "$0 $WORD" >&2; exit 3'), "$(id)"];
    const options = { input: "in ", env: { WORD: "é" }, cwd: tempDir({ note: "file" }) };
    expect(await run(argv, options)).toMatchObject({
      stdout: "in file",
      stderr: "$(id) é\n",
      code: 3,
      killed: false,
      termination: "exit",
    });
    await expect(run(["no-such-program"], 1000)).rejects.toMatchObject({ code: "ENOENT" });
  });

  test("stops a slow or silent program, and keeps the end of long output", async () => {
    const { runCommandWithTimeout: run } = (await runtimeOf()).runtime.system;
    const slow = ["sleep", "600"];
    expect(await run(slow, 20)).toMatchObject({ code: null, killed: true, termination: "timeout" });
    expect(await run(slow, { noOutputTimeoutMs: 20 })).toMatchObject({ noOutputTimedOut: true });
    expect(await run(slow, { signal: AbortSignal.abort() })).toMatchObject({ killed: true });
    expect(await run(sh("printf 123456"), { maxOutputBytes: 2 })).toMatchObject({
      stdout: "56",
      stdoutTruncatedBytes: 4,
    });
  });

  test("a program and its children end with the generation", async () => {
    const { runtime, registry } = await runtimeOf();
    const cwd = tempDir({});
    const script = "echo begun; sleep 600 & echo $! > draft; mv draft pid; wait";
    const result = runtime.system.runCommandWithTimeout(sh(script), { cwd });
    const pid = await vi.waitFor(() => readFileSync(join(cwd, "pid"), "utf8").trim(), 20_000);
    expect(isRunning(pid)).toBe(true);
    await registry.unload("demo");
    expect(await result).toMatchObject({ stdout: "begun\n", termination: "signal" });
    await vi.waitFor(() => expect(isRunning(pid)).toBe(false), 20_000);
  });
});

test("IO-5 the state folder, the live config and a child logger", async () => {
  const { runtime, registry, logged } = await runtimeOf({ stateDir: "/data/state" });
  expect(runtime.state.resolveStateDir()).toBe("/data/state");
  await registry.updateConfig({ greeting: "new" });
  expect(runtime.config.loadConfig()).toEqual({ greeting: "new" });
  runtime.logging.getChildLogger({ module: "sync" }).warn("100%s late", { by: 2 });
  expect(logged).toContain("[sync] 100%s late { by: 2 }");
});

test("IO-6 members whose contract or folder the host lacks stay undefined", async () => {
  const { runtime } = await runtimeOf();
  expect([runtime.state, runtime.system.enqueueSystemEvent]).toEqual([undefined, undefined]);
});

test.each(["registerMemoryCapability", "runtime.channel.reply", "runtime.config.writeConfigFile"])(
  "IO-6 calling api.%s fails the load by name",
  async (member) => {
    const plugin = await openclawPlugin({ "index.ts": `export default (api) => api.${member}();` });
    await expect(plugin.load()).rejects.toThrow(`api.${member.replace(".reply", "")}`);
  },
);

test("IO-6 channels and model providers are reported, and the rest loads", async () => {
  const { load, logged } = await openclawPlugin({
    "index.ts": `export default (api) => {
      api.registerChannel({ plugin: { id: "irc" } });
      api.registerProvider({ id: "acme" });
      api.logger.info("went on");
    };`,
  });
  expect(await load()).toMatchObject({
    status: "degraded",
    diagnostics: [
      { code: "UNSUPPORTED_REGISTRATION", registrar: "registerChannel" },
      { code: "UNSUPPORTED_REGISTRATION", registrar: "registerProvider" },
    ],
  });
  expect(logged).toEqual(["went on"]);
});

test("IO-6 an embedder's own member of the same name is kept", async () => {
  const own = { registerChannel: vi.fn(), runtime: { version: "7", system: { beep() {} } } };
  const channels = defineContract({
    name: "channels",
    setup: () => ({ service: undefined, api: () => own }),
  });
  const registry = testRegistry({ contracts: [channels, interopContract()] });
  const register = vi.fn();
  await registry.load(definePlugin({ id: "demo", register }));
  expect(register.mock.calls[0][0]).toMatchObject({
    registerChannel: own.registerChannel,
    runtime: { version: "7", system: { runCommandWithTimeout: expect.any(Function) } },
  });
});
