import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { createHost } from "@holdfast/host";
import { runProcess } from "@holdfast/sandbox/backend-kit";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { closeWithoutLeaks } from "../../../test-support/registry.js";
import { standInCrabbox } from "./stand-in.js";

const PLUGIN_DIR = join(import.meta.dirname, "..");

function setUp() {
  const crabbox = standInCrabbox();
  const dir = tempDir();
  const [first, second] = ["first", "second"].map((name) => join(dir, name));
  for (const workspace of [first, second]) mkdirSync(workspace);

  async function start(settings: object | null = {}, more = {}) {
    const ssh = { workspaceRoot: crabbox.workspaceRoot };
    const sandbox = { backend: "crabbox", scope: "shared", workspaceAccess: "rw", ssh, ...more };
    const config = settings ? { sandbox: { binary: crabbox.binary, ...settings } } : {};
    const host = await createHost({
      dataDir: join(dir, "data"),
      bundledPaths: [PLUGIN_DIR],
      config: { agents: { defaults: { sandbox } }, plugins: { entries: { crabbox: { config } } } },
    });
    onTestFinished(async () => {
      await host.close();
      await closeWithoutLeaks(host.registry);
    });

    await host.serve({ port: 0 });

    const exec = async (command: string, workspaceDir = first) => {
      const sandbox = await host.sandbox.open({ workspaceDir });
      const result = await sandbox.exec({ command }).finally(() => sandbox.close());
      return { ...result, runtimeId: sandbox.runtimeId };
    };
    const rows = async () => (await host.sandbox.list()).runtimes;
    return { host, exec, rows, recreate: () => host.sandbox.recreate({ all: true }) };
  }
  return { crabbox, first, second, start };
}

const lines = (calls: { argv: string[] }[]) => calls.map(({ argv }) => argv.join(" "));

test("SB-45 without a sandbox block the plugin is not loaded, and has no backend", async () => {
  const { host, exec } = await setUp().start(null);
  expect(host.registry.generations()).toEqual([]);
  await expect(exec("true")).rejects.toThrow('"crabbox"');
});

test("SB-45 a duration without a unit is refused by name", async () => {
  const { host } = await setUp().start({ ttl: "90" });
  expect(host.sandbox.getSandboxBackendFactory("crabbox")).toBeNull();
  expect(JSON.stringify(await host.plugins.list())).toContain("sandbox.ttl");
});

test("SB-42 SB-44 SB-45 a lease is checked, made, used and stopped from its first workspace", async () => {
  const { crabbox, first, second, start } = setUp();
  const settings = { provider: "daytona", class: "small", ttl: "2h", idleTimeout: "30m" };
  const { exec, rows, recreate } = await start(settings);
  const { runtimeId: id } = await exec("touch made");
  expect(await exec("test -e made", second)).toMatchObject({ exitCode: 0, runtimeId: id });
  expect(id).toMatch(/^cbx_[0-9a-f]{12}$/);
  expect(await rows()).toMatchObject([
    { configLabel: "daytona/small", configLabelKind: "Lease", running: true },
  ]);
  await recreate();

  const calls = crabbox.takeCalls();
  expect(lines(calls).slice(0, 3)).toEqual([
    "exec --check --provider daytona",
    `warmup --provider daytona --class small --lease-id ${id} --slug holdfast-sandbox --keep --ttl 2h --idle-timeout 30m`,
    `inspect --id ${id} --json`,
  ]);
  expect(calls[3].argv.slice(0, -1)).toEqual(["exec", "--id", id, "--", "/bin/sh", "-c"]);
  expect(lines(calls).at(-1)).toBe(`stop --current-repo --id ${id}`);
  expect(new Set(calls.map(({ cwd }) => cwd))).toEqual(new Set([first]));
});

test.for([
  [{ check: { execution: false } }, "lacks execution"],
  [{ check: { currentRepoStop: "true" } }, "lacks currentRepoStop"],
  [{ old: true }, 'unknown command "exec"'],
] as const)("SB-43 nothing is leased if the probe meets %j", async ([faults, message]) => {
  const { crabbox, start } = setUp();
  crabbox.setFaults(faults);
  const { exec, recreate } = await start();
  await expect(exec("true")).rejects.toMatchObject({
    code: "CRABBOX_UNSUPPORTED",
    message: expect.stringContaining(message),
  });
  await recreate();
  expect(crabbox.leases()).toEqual({});
});

test("nothing is leased for settings that cannot work, and a missing program is named", async () => {
  const { crabbox, first, start } = setUp();
  const { exec, host } = await start({}, { docker: { binds: [`${first}:/data`] } });
  await expect(exec("true")).rejects.toThrow("docker.binds");
  expect(crabbox.takeCalls()).toEqual([]);
  await host.close();

  const next = await start({ binary: join(first, "absent") });
  await expect(next.exec("true")).rejects.toThrow("Install Crabbox");
});

test.for([
  [{ state: "starting" }, "its state is starting"],
  [{ id: "cbx_000000000000", state: "released" }, "did not describe"],
] as const)(
  "SB-11 SB-44 an inspection of %j fails, and keeps the id",
  async ([inspect, message]) => {
    const { crabbox, start } = setUp();
    const { exec } = await start();
    crabbox.setFaults({ inspect });
    await expect(exec("true")).rejects.toThrow(message);

    crabbox.setFaults({ inspect: { state: "active", ready: true } });
    const { runtimeId } = await exec("true");
    expect(crabbox.leases()).toEqual({ [runtimeId]: "started" });
  },
);

test("SB-12 SB-44 a released lease gives way to a new one", async () => {
  const { crabbox, start } = setUp();
  const before = await start();
  const { runtimeId: old } = await before.exec("true");
  await before.host.close();
  crabbox.changeLease(old, { state: "released" });

  const { exec, rows } = await start();
  const { runtimeId, exitCode } = await exec("true");
  expect(exitCode).toBe(0);
  expect(crabbox.leases()).toEqual({ [old]: "released", [runtimeId]: "started" });
  expect(await rows()).toMatchObject([{ runtimeId, configLabel: "configured/default" }]);
});

test("SB-45 a lease that was never ready is replayed, so that it can be stopped", async () => {
  const { crabbox, start } = setUp();
  const { exec, rows, recreate } = await start();
  crabbox.setFaults({ warmup: "before-claim" });
  await expect(exec("true")).rejects.toThrow("the provider did not answer");
  expect((await recreate()).failed).toHaveLength(1);
  const [{ runtimeId, state }] = await rows();
  expect(state).toBe("removing-pending");

  crabbox.setFaults({});
  expect((await recreate()).removed).toMatchObject([{ runtimeId }]);
  expect(crabbox.leases()).toEqual({ [runtimeId]: "released" });
});

test("SB-14 a ready lease that cannot be stopped is kept until Crabbox says it is gone", async () => {
  const { crabbox, start } = setUp();
  const { exec, rows, recreate } = await start();
  const { runtimeId } = await exec("true");
  crabbox.setFaults({ stop: true });
  crabbox.takeCalls();
  expect((await recreate()).failed).toMatchObject([{ runtimeId }]);
  expect(lines(crabbox.takeCalls()).join()).not.toContain("warmup");

  crabbox.changeLease(runtimeId, { state: "released" });
  await recreate();
  expect(await rows()).toEqual([]);
});

test("SB-33 in a terminal, Crabbox still reads a pipe, and gets every key", async () => {
  const { host } = await setUp().start();
  const sandbox = await host.sandbox.open();
  const stdout = new PassThrough();
  let type: (keys: string) => void;
  stdout.once("data", () => type("\x03\r"));
  const result = await sandbox.exec({
    command: `echo ready; [ "$(head -c 2 | od -An -tx1)" = " 03 0d" ] && exit 7`,
    stdout,
    terminal: { cols: 80, rows: 24, onOpen: (terminal) => (type = (keys) => terminal.write(keys)) },
    timeoutMs: 30_000,
  });
  await sandbox.close();
  expect(result).toEqual({ outcome: "exited", exitCode: 7 });
});

test("SB-36 SB-42 a command built before its claim moved does not run, nor does its cleanup", async () => {
  const { crabbox, first, second, start } = setUp();
  const { host, recreate } = await start();
  const sandbox = await host.sandbox.open({ workspaceDir: first });
  const { runtimeId, scopeKey, config: cfg, workdir } = sandbox;
  const handle = await host.sandbox.requireSandboxBackendFactory("crabbox")({
    runtimeId,
    scopeKey,
    cfg,
    sessionKey: "agent:main:main",
    workspaceDir: first,
    agentWorkspaceDir: first,
    assertRuntimeCurrent: () => {},
  });
  const spec = await handle.buildExecSpec({ command: "touch ran", env: {}, usePty: true });
  expect(spec.argv.slice(-8, -3)).toEqual(["exec", "--id", runtimeId, "--pty", "--"]);

  crabbox.changeLease(runtimeId, { owner: second });
  const refused = "claimed by another repository";
  await expect(runProcess(spec)).rejects.toThrow(refused);
  await expect(sandbox.fs.writeFile({ filePath: "ran", data: "" })).rejects.toThrow(refused);
  await expect(sandbox.exec({ command: "touch ran" })).rejects.toThrow(refused);
  expect(existsSync(join(workdir, "ran"))).toBe(false);

  crabbox.takeCalls();
  const token = spec.finalizeToken;
  await handle.finalizeExec!({ status: "failed", exitCode: 2, timedOut: false, token });
  const [cleanup, ...others] = crabbox.takeCalls();
  expect([cleanup.argv.slice(0, 3), others]).toEqual([["exec", "--id", runtimeId], []]);
  await sandbox.close();
  expect((await recreate()).failed).toMatchObject([{ message: expect.stringContaining(refused) }]);

  // The staged script is still on the machine, which here is this one.
  crabbox.changeLease(runtimeId, { owner: first });
  await runProcess({ ...spec, argv: [crabbox.binary, ...cleanup.argv] });
});
