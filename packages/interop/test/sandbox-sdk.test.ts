import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { createHost } from "@holdfast/host";
import { expect, onTestFinished, test } from "vitest";
import { tempDir, writeFiles } from "../../../test-support/files.js";
import { interopModules } from "../src/index.js";
import { openclawPlugin } from "./support.js";

const SDK = "openclaw/plugin-sdk/sandbox";

/** Shaped as OpenClaw's own backends are. Its "remote" is a shell on this machine. */
const PROVIDER = `
import { definePluginEntry } from "openclaw/plugin-sdk/plugin-entry";
import {
  createRemoteShellSandboxBackend, createRemoteShellSandboxSession, registerSandboxBackend,
  getSandboxBackendWorkdirResolver, sanitizeEnvVars, SandboxRuntimeRetiredError,
  type CreateReservedSandboxBackendParamsV1,
} from "${SDK}";

let leases = 0;

export default definePluginEntry({
  id: "demo",
  register(api) {
    if (api.registrationMode !== "full") return;
    const unregister = registerSandboxBackend("Cloud", {
      reserveRuntimeId: () => "lease-" + ++leases,
      resolveWorkdir: (params) => getSandboxBackendWorkdirResolver("ssh")(params),
      async factory(params: CreateReservedSandboxBackendParamsV1) {
        if (params.runtimeId === "lease-1") throw new SandboxRuntimeRetiredError(params.runtimeId);
        api.logger.info(getSandboxBackendWorkdirResolver("cloud")(params));
        return createRemoteShellSandboxBackend(params, {
          runtimeId: params.runtimeId,
          createSession: async () => createRemoteShellSandboxSession({
            assertCurrent: params.assertRuntimeCurrent,
            buildCommand: ({ remoteCommand }) => ({
              argv: ["/bin/sh", "-c", remoteCommand],
              env: sanitizeEnvVars(process.env).allowed,
            }),
          }),
        });
      },
    });
    api.lifecycle.registerRuntimeLifecycle({ id: "cleanup", cleanup: () => unregister() });
  },
});`;

/** A backend that fails with its own name, which shows who was chosen. */
const failing = (name) => `async () => { throw new Error(${JSON.stringify(name)}); }`;

async function hostWith(source, sandbox = {}) {
  const dir = tempDir({
    "demo/openclaw.plugin.json": JSON.stringify({ id: "demo", configSchema: {} }),
    "demo/index.ts": source,
  });
  const logged: string[] = [];
  const host = await createHost({
    dataDir: join(dir, "data"),
    config: { agents: { defaults: { sandbox } } },
    bundledPaths: [],
    pluginPaths: [join(dir, "demo")],
    log: (_level, message) => logged.push(message),
  });
  onTestFinished(() => host.close());
  await host.serve({ port: 0 });
  const reload = (next) => {
    writeFiles(dir, { "demo/index.ts": next });
    return host.plugins.reload(["demo"]);
  };
  const chosen = async (id) =>
    host.sandbox
      .getSandboxBackendFactory(id)?.({})
      .catch((it) => it.message);
  return { host, logged, reload, chosen };
}

test("SB-1 SB-12 SB-17 a backend written for OpenClaw runs commands and has files", async () => {
  const settings = { backend: "cloud", ssh: { workspaceRoot: tempDir({}) } };
  const { host, logged } = await hostWith(PROVIDER, settings);
  const sandbox = await host.sandbox.open();
  try {
    await sandbox.fs.writeFile({ filePath: "note", data: "hello" });
    const stdout = new PassThrough();
    const result = await sandbox.exec({ command: "cat note; exit 7", stdout });
    expect([result.exitCode, await text(stdout.end())]).toEqual([7, "hello"]);
    expect(readFileSync(join(sandbox.workdir, "note"), "utf8")).toBe("hello");
    expect(sandbox.runtimeId).toBe("lease-2");
    expect(logged).toContain(sandbox.workdir);
  } finally {
    await sandbox.close();
  }
});

test("SB-2 each host has its own ids, which end with their generation", async () => {
  const registering = (id, name) => `import { registerSandboxBackend } from "${SDK}";
    export default () => void registerSandboxBackend("${id}", ${failing(name)});`;
  const [a, b] = await Promise.all(["A", "B"].map((name) => hostWith(registering("x", name))));
  expect([await a.chosen("x"), await b.chosen("x")]).toEqual(["A", "B"]);

  await a.reload(registering("y", "A2"));
  expect([await a.chosen("x"), await a.chosen("y"), await b.chosen("y")]).toEqual([
    undefined,
    "A2",
    undefined,
  ]);
  await a.host.registry.unload("demo");
  expect([await a.chosen("y"), await b.chosen("x")]).toEqual([undefined, "B"]);
});

test("SB-1 a module's top level may register, however it imports the path", async () => {
  const { chosen } = await hostWith(`
    import { createRequire } from "node:module";
    import * as sdk from "${SDK}";
    sdk.registerSandboxBackend("static", ${failing("static")});
    sdk.registerSandboxBackend("withdrawn", ${failing("withdrawn")})();
    (await import("${SDK}")).registerSandboxBackend("dynamic", ${failing("dynamic")});
    createRequire(import.meta.url)("${SDK}").registerSandboxBackend("required", ${failing("required")});
    export default () => {};`);
  const found = await Promise.all(["static", "withdrawn", "dynamic", "required"].map(chosen));
  expect(found).toEqual(["static", undefined, "dynamic", "required"]);
});

test("SB-1 SB-3 a service registers a backend, looks others up, and disposes of its own", async () => {
  const { host, logged, chosen } = await hostWith(`
    import * as sdk from "${SDK}";
    export default (api) => {
      let dispose;
      api.registerGatewayMethod("demo.dispose", () => dispose() ?? null);
      api.registerService({ id: "s", async start() {
        await null;
        dispose = sdk.registerSandboxBackend("x", ${failing("x")});
        const lookups = ["Factory", "Manager", "WorkdirResolver"];
        api.logger.info(JSON.stringify(lookups.map((it) => sdk["getSandboxBackend" + it]("nope"))));
        api.logger.info(typeof sdk.requireSandboxBackendFactory("ssh"));
        try { sdk.requireSandboxBackendFactory("nope"); } catch (error) { api.logger.info(error.message); }
      } });
    };`);
  expect(logged).toEqual(
    expect.arrayContaining(["[null,null,null]", "function", expect.stringContaining('"nope"')]),
  );
  expect(await chosen("x")).toBe("x");
  await host.gateway.call("demo.dispose");
  expect(await chosen("x")).toBeUndefined();
});

test("SB-2 a reloaded plugin that wraps a backend does not wrap its own wrapper", async () => {
  const wrapping = (name) => `import * as sdk from "${SDK}";
    export default (api) => {
      const inner = sdk.requireSandboxBackendFactory("ssh");
      api.logger.info("${name} wraps " + (inner.wrapper ?? "the built-in"));
      sdk.registerSandboxBackend("ssh", Object.assign((params) => inner(params), { wrapper: "${name}" }));
    };`;
  const { logged, reload } = await hostWith(wrapping("first"));
  await reload(wrapping("second"));
  expect(logged).toContain("second wraps the built-in");
});

test("SB-3 a call that belongs to no plugin's host is refused with its cause", async () => {
  const shared = await interopModules[SDK]();
  expect(() => shared.registerSandboxBackend("x", () => {})).toThrow(/cannot tell which plugin/);

  const plugin = (body) =>
    openclawPlugin({ "index.ts": `import * as sdk from "${SDK}"; ${body}` }).then((it) =>
      it.load(),
    );
  await expect(
    plugin(`sdk.getSandboxBackendFactory("ssh"); export default () => {};`),
  ).rejects.toThrow(/before the plugin has a host.*register\(\)/s);
  await expect(
    plugin(`export default () => void sdk.registerSandboxBackend("x", () => {});`),
  ).rejects.toThrow(/needs a host that has sandboxes/);
});

test("a host takes OpenClaw's sandbox settings, and warns of all that it leaves out", async () => {
  const sandbox = { mode: "all", browser: { enabled: true }, docker: { memory: "1g" } };
  const list = [{ id: "free", name: "Free", sandbox: { mode: "off" } }, { id: "plain" }];
  const logged: string[] = [];
  const host = await createHost({
    dataDir: tempDir({}),
    config: { agents: { defaults: { sandbox }, list } },
    log: (_level, message) => logged.push(message),
  });
  onTestFinished(() => host.close());
  const sandboxed = ["free", "plain"].map((agentId) => host.sandbox.isSandboxed({ agentId }));
  expect(sandboxed).toEqual([false, true]);
  expect(host.configWarnings.map(({ message }) => message)).toEqual([
    expect.stringContaining("ignored: agents.defaults.sandbox.browser, agents.list.0.name."),
  ]);
  expect(logged).toEqual([
    expect.stringContaining("without agents.defaults.sandbox.docker.memory"),
  ]);
});
