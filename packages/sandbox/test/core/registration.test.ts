import { deferred, defineContract, serviceSlot } from "@holdfast/registry-core";
import { expect, test, vi } from "vitest";
import { localBackend } from "../../src/backends/local/index.js";
import { sshBackend } from "../../src/backends/ssh/index.js";
import { resolveSandboxConfig } from "../../src/index.js";
import { startBlocked } from "./commands.js";
import { pluginOf, run, sandboxHost, shellBackend } from "./support.js";

test("SB-1 a backend is selectable until its disposer is called", async () => {
  const { registry, service, touch } = await sandboxHost();
  let dispose;
  await registry.load(
    pluginOf("p", (api) => (dispose = api.registerSandboxBackend("test", shellBackend()))),
  );
  expect(await touch()).toBe("box-1");
  expect(registry.generation("p").registrations()).toEqual([
    { kind: "sandbox backend", name: "test" },
  ]);
  dispose();
  await expect(service.open()).rejects.toMatchObject({ code: "SANDBOX_BACKEND_UNKNOWN" });
});

test("SB-2 the newest registration shadows, and its end uncovers the newest survivor", async () => {
  const { registry, service, register } = await sandboxHost();
  const other = await sandboxHost();
  const builtIn = service.getSandboxBackendFactory("ssh");
  const [first, second, third] = [shellBackend(), shellBackend(), shellBackend()];
  await register(first, { id: " SSH ", plugin: "first" });
  let api;
  await registry.load(pluginOf("later", (given) => (api = given)));
  const disposeSecond = api.registerSandboxBackend("ssh", second);
  const disposeThird = api.registerSandboxBackend("Ssh", third.factory);

  expect(service.getSandboxBackendFactory(" SSH")).toBe(third.factory);
  expect(other.service.getSandboxBackendFactory("ssh")).not.toBe(third.factory);
  disposeThird();
  disposeThird();
  expect(service.getSandboxBackendFactory("ssh")).toBe(second.factory);
  disposeSecond();
  expect(service.getSandboxBackendFactory("ssh")).toBe(first.factory);
  await registry.unload("first");
  expect(service.getSandboxBackendFactory("ssh")).toBe(builtIn);
  expect(() => api.registerSandboxBackend("  ", first)).toThrow("must not be blank");
  expect(() => api.registerSandboxBackend("x", { ...first, manager: {} })).toThrow(
    "manager.describeRuntime",
  );
});

test("SB-2 a load that fails registers nothing", async () => {
  const { registry, service } = await sandboxHost();
  const failing = pluginOf("p", (api) => {
    api.registerSandboxBackend("test", shellBackend());
    throw new Error("broken");
  });
  await expect(registry.load(failing)).rejects.toThrow("broken");
  expect(service.getSandboxBackendFactory("test")).toBeNull();
});

test("SB-3 lookups give null for an unknown id, and a failed factory fails the request", async () => {
  const { service, register } = await sandboxHost();
  expect(service.getSandboxBackendFactory("test")).toBeNull();
  expect(service.getSandboxBackendManager("test")).toBeNull();
  expect(service.getSandboxBackendWorkdirResolver("test")).toBeNull();
  expect(() => service.requireSandboxBackendFactory("test")).toThrow("local, ssh, docker, podman");

  const backend = shellBackend({ onCreate: () => Promise.reject(new Error("no capacity")) });
  await register(backend);
  expect(service.getSandboxBackendManager("test")).toBe(backend.manager);
  await expect(service.open()).rejects.toThrow("no capacity");
});

test("SB-3 a built-in's workdir is known before its code is loaded", async () => {
  const { service } = await sandboxHost();
  const cfg = resolveSandboxConfig({}, "main", { workspaceRoot: "/copies" });
  const params = { cfg, scopeKey: "agent:main" };
  const context = { env: {}, onClose() {} };
  for (const [id, create] of Object.entries({ local: localBackend, ssh: sshBackend })) {
    const workdir = create(context).resolveWorkdir(params);
    expect(service.getSandboxBackendWorkdirResolver(id)(params)).toBe(workdir);
  }
});

test("a plugin that wraps a backend never finds its own earlier wrapper", async () => {
  const { registry, service } = await sandboxHost();
  const builtIn = service.getSandboxBackendFactory("ssh");
  const found = [];
  const wrapper = pluginOf("wrapper", (api) => {
    found.push(api.runtime.sandbox.getSandboxBackendFactory("ssh"));
    api.registerSandboxBackend("ssh", shellBackend());
  });
  await registry.load(wrapper);
  await registry.load(wrapper);
  expect(found).toEqual([builtIn, builtIn]);
});

test("a reload under a running command drops nothing, and keeps no old handle", async () => {
  const { registry, service } = await sandboxHost();
  const generations = [];
  const plugin = pluginOf("backend", (api) => {
    const backend = shellBackend();
    const generation = { backend, finalizedAtDisposal: undefined };
    generations.push(generation);
    const dispose = api.registerSandboxBackend("test", backend);
    api.lifecycle.onDispose(() => {
      generation.finalizedAtDisposal = backend.finalized.length;
      dispose();
    });
  });
  await registry.load(plugin);
  const { disposed } = registry.generation("backend");
  const old = await service.open();
  const command = await startBlocked(old);

  await registry.load(plugin);
  await using fresh = await service.open();
  expect(generations[1].backend.created).toMatchObject([{ runtimeId: old.runtimeId }]);
  expect(generations[0].finalizedAtDisposal).toBeUndefined();

  expect(await command.finish()).toEqual({ outcome: "exited", exitCode: 0 });
  await old.close();
  await disposed;
  expect(generations[0].finalizedAtDisposal).toBe(1);
  await expect(old.exec({ command: "true" })).rejects.toMatchObject({ code: "SANDBOX_CLOSED" });
  expect(await run(fresh, "echo new")).toMatchObject({ stdout: "new\n" });
});

test("a request waits out a handover whose service disposes of the backend", async () => {
  const services = defineContract({
    name: "services",
    setup: () => ({
      service: undefined,
      api: (scope) => ({ addService: (service) => scope.add(serviceSlot, service) }),
    }),
  });
  const { registry, touch } = await sandboxHost({ contracts: [services] });
  const stopped = deferred();
  const mayStart = deferred();
  const plugin = (gate) =>
    pluginOf("backend", (api) => {
      let dispose;
      api.addService({
        label: "backend",
        async start() {
          await gate;
          dispose = api.registerSandboxBackend("test", shellBackend());
        },
        stop() {
          dispose();
          stopped.resolve();
        },
      });
    });
  await registry.load(plugin());
  await touch();

  const reload = registry.load(plugin(mayStart.promise));
  await stopped.promise;
  const request = touch();
  await new Promise(setImmediate);
  mayStart.resolve();
  await reload;
  expect(await request).toBe("box-1");
});

test("a sandbox that a plugin leaves open is closed with that plugin", async () => {
  const { registry, register } = await sandboxHost();
  await register(shellBackend());
  let api;
  await registry.load(pluginOf("user", (given) => (api = given)));
  const command = await startBlocked(await api.runtime.sandbox.open());
  await registry.unload("user");
  expect(await command.result).toMatchObject({ outcome: "aborted" });
  expect(registry.openHolds()).toEqual([]);
});

test("a caller that leaves during provisioning leaves no hold", async () => {
  const { registry, service, register } = await sandboxHost();
  const gate = deferred();
  const backend = shellBackend({ onCreate: () => gate.promise });
  await register(backend);
  const leaving = new AbortController();
  const opening = service.open({ signal: leaving.signal });
  await vi.waitUntil(() => backend.created.length);
  leaving.abort();
  await expect(opening).rejects.toMatchObject({ code: "CANCELLED" });
  gate.resolve();
  await vi.waitFor(() => expect(registry.openHolds()).toEqual([]));
});
