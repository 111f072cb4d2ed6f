import { readFileSync } from "node:fs";
import { join } from "node:path";
import { deferred } from "@holdfast/registry-core";
import { expect, test, vi } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { SandboxRuntimeRetiredError } from "../../src/index.js";
import { run, sandboxHost, shellBackend, withoutSync } from "./support.js";

const idsOf = (calls) => calls.map((it) => it.runtimeId ?? it.containerName);
const REMOVED = { code: "SANDBOX_RUNTIME_REMOVED" };

async function hostWith(backendOptions, hostOptions) {
  const host = await sandboxHost(hostOptions);
  const backend = shellBackend(backendOptions);
  await host.register(backend);
  return { ...host, backend };
}

test("SB-5 SB-6 the reservation is stored before the factory runs, and wins over a proposal", async () => {
  let during;
  const first = await hostWith({ onCreate: async () => void (during = await first.rows()) });
  expect(await Promise.all([first.touch(), first.touch()])).toEqual(["box-1", "box-1"]);
  expect(during).toMatchObject([{ runtimeId: "box-1", state: "pending", scopeKey: "agent:main" }]);
  expect(first.backend.created).toMatchObject([
    { runtimeId: "box-1", assertRuntimeCurrent: expect.any(Function), registeredRuntimeIds: [] },
  ]);

  const second = await sandboxHost({ dir: first.dir });
  await second.register({ ...shellBackend(), reserveRuntimeId: () => "another" });
  expect(await second.touch()).toBe("box-1");
  expect(await second.touch({ agentId: "Other" })).toBe("another");
});

test("SB-7 a replay from another workspace gets the first one", async () => {
  const settings = { scope: "shared", workspaceAccess: "rw" };
  const { touch, backend, workspaceDir, dir } = await hostWith({}, { settings });
  await touch();
  await touch({ agentId: "other", workspaceDir: join(dir, "elsewhere") });
  expect(backend.created).toMatchObject([
    { workspaceDir, runtimeId: "box-1" },
    { workspaceDir, runtimeId: "box-1", agentWorkspaceDir: join(dir, "elsewhere") },
  ]);
});

test("SB-8 the check fails as soon as another host has marked the row", async () => {
  const user = await hostWith();
  await using _open = await user.service.open();
  const [{ assertRuntimeCurrent }] = user.backend.created;
  assertRuntimeCurrent();
  const onRemove = () => expect(assertRuntimeCurrent).toThrow("is being removed");
  const remover = await hostWith({ onRemove }, { dir: user.dir });
  expect(await remover.service.recreate({ all: true })).toMatchObject({
    failed: [],
    removed: [{}],
  });
  expect(assertRuntimeCurrent).toThrow("is being removed");
});

test("SB-8 on a shared store, removal waits for the user to give up its lease", async () => {
  const user = await hostWith({}, { wrapStore: withoutSync });
  await using box = await user.service.open();
  const [{ assertRuntimeCurrent }] = user.backend.created;
  assertRuntimeCurrent();
  const onRemove = () => expect(assertRuntimeCurrent).toThrow("is being removed");
  const remover = await hostWith({ onRemove }, { dir: user.dir, wrapStore: withoutSync });
  expect(await remover.service.recreate({ all: true })).toMatchObject({
    failed: [],
    removed: [{}],
  });
  await expect(run(box, "true")).rejects.toMatchObject(REMOVED);
  expect(await user.touch()).toBe("box-2");
});

test("SB-8 on a shared store, removal waits out the lease of a host that is cut off", async () => {
  const clock = manualClock();
  let isCutOff = false;
  const wrapStore = (store) => {
    const reach =
      (name) =>
      async (...args) => {
        if (isCutOff) throw new Error("no route");
        return store[name](...args);
      };
    return { ...withoutSync(store), get: reach("get"), commit: reach("commit") };
  };
  const user = await hostWith({}, { clock, wrapStore });
  await using _open = await user.service.open();
  const [{ assertRuntimeCurrent }] = user.backend.created;
  const onRemove = () => expect(assertRuntimeCurrent).toThrow("is being removed");
  const remover = await hostWith({ onRemove }, { dir: user.dir, clock, wrapStore: withoutSync });
  await remover.rows();

  isCutOff = true;
  const removal = remover.service.recreate({ all: true });
  await clock.advance(59_000);
  assertRuntimeCurrent();
  expect(remover.backend.removed).toEqual([]);
  await clock.advance(2000);
  expect(await removal).toMatchObject({ failed: [], removed: [{}] });
});

test("SB-11 a factory's error keeps the reservation, and the next request replays it", async () => {
  const onCreate = vi.fn().mockRejectedValueOnce(new Error("unreachable"));
  const { touch, rows, backend } = await hostWith({ onCreate });
  await expect(touch()).rejects.toThrow("unreachable");
  expect(await rows()).toMatchObject([{ runtimeId: "box-1", state: "pending" }]);
  await touch();
  expect(idsOf(backend.created)).toEqual(["box-1", "box-1"]);
  expect(await rows()).toMatchObject([{ state: "ready", running: true, configLabel: "sh" }]);
});

test("SB-12 a retired runtime gives way to a new id, once for each request", async () => {
  const onCreate = ({ runtimeId }) => {
    if (runtimeId !== "box-4") throw new SandboxRuntimeRetiredError(runtimeId);
  };
  const { touch, rows, backend } = await hostWith({ onCreate });
  await expect(touch()).rejects.toMatchObject({ runtimeId: "box-2" });
  expect(await touch()).toBe("box-4");
  expect(idsOf(backend.created)).toEqual(["box-1", "box-2", "box-3", "box-4"]);
  expect(idsOf(await rows())).toEqual(["box-4"]);
});

test.for([
  ["is gone for good", () => Promise.reject(new SandboxRuntimeRetiredError("other"))],
  ["test/other, not for test/box-1", () => ({ runtimeId: "other" })],
  ["other/box-1, not for test/box-1", () => ({ id: "other" })],
  ["without buildExecSpec", () => ({ buildExecSpec: undefined })],
])("SB-13 an ordinary failure: %s", async ([message, onCreate]) => {
  const { touch, rows, backend } = await hostWith({ onCreate });
  await expect(touch()).rejects.toThrow(message);
  expect(backend.created).toHaveLength(1);
  expect(await rows()).toMatchObject([{ runtimeId: "box-1", state: "pending" }]);
});

test("SB-14 SB-15 a failed removal keeps the row and blocks requests until it is retried", async () => {
  const onRemove = vi.fn().mockRejectedValueOnce(new Error("provider down"));
  const { touch, rows, service, registry } = await hostWith({ onRemove });
  const states = [];
  registry.onBroadcast(({ event, payload }) => states.push(`${event} ${payload.state}`));
  await touch();
  const report = await service.recreate({ all: true });
  expect(report).toMatchObject({ removed: [], failed: [{ message: "provider down" }] });
  expect(await rows()).toMatchObject([{ state: "removing", removalError: "provider down" }]);
  await expect(touch()).rejects.toMatchObject(REMOVED);

  expect(await service.recreate({ runtimeId: "box-1" })).toMatchObject({ failed: [] });
  expect([...new Set(states)]).toEqual(
    ["pending", "ready", "removing", "removed"].map((state) => `sandbox.changed ${state}`),
  );
  expect(await touch()).toBe("box-2");
});

test.for([
  [true, "box-1"],
  [false, "plain-agent:main"],
])(
  "SB-14 SB-15 a factory that ends after removal began cannot publish (%s)",
  async ([reserved, id]) => {
    const gate = deferred();
    const { touch, rows, service, backend } = await hostWith({
      reserved,
      onCreate: () => gate.promise,
    });
    const request = touch().catch((error) => error);
    await vi.waitUntil(() => backend.created.length);
    const removal = service.recreate({ all: true });
    await vi.waitFor(async () =>
      expect(await rows()).toMatchObject([{ state: "removing-pending" }]),
    );
    expect(backend.removed).toEqual([]);

    gate.resolve();
    expect(await request).toMatchObject(REMOVED);
    await removal;
    expect(backend.removed).toMatchObject([
      { containerName: id, runtimeState: "removing-pending" },
    ]);
    expect(await rows()).toEqual([]);
  },
);

test("SB-16 without a manager a removal fails and the runtime stays usable, unless forced", async () => {
  const { register, service, touch, rows } = await sandboxHost();
  await register({ ...shellBackend(), manager: undefined });
  await touch();
  const { failed } = await service.recreate({ all: true });
  expect(failed[0].message).toContain("has no manager");
  expect(await touch()).toBe("box-1");

  const { removed } = await service.recreate({ all: true, force: true });
  expect(removed[0].leftBehind).toContain("has no manager");
  expect(await rows()).toEqual([]);
});

test("SB-16 recreate takes exactly one of all, session, agent and runtimeId", async () => {
  const { service, touch } = await hostWith({}, { settings: { scope: "session" } });
  for (const sessionKey of ["a", "b", "agent:ops:a", "agent:ops:b", "agent:ops2:a"]) {
    await touch({ sessionKey });
  }
  const removed = async (which) =>
    (await service.recreate(which)).removed.map(({ scopeKey }) => scopeKey).sort();
  for (const which of [{}, { all: false }, { session: " " }, { all: true, agent: "ops" }]) {
    await expect(removed(which)).rejects.toThrow("exactly one");
  }
  expect(await removed({ all: true, backend: "ssh" })).toEqual([]);
  expect(await removed({ session: " A " })).toEqual(["agent:main:a"]);
  expect(await removed({ agent: "OPS" })).toEqual(["agent:ops:a", "agent:ops:b"]);
  expect(await removed({ all: true })).toEqual(["agent:main:b", "agent:ops2:a"]);
});

test("a backend without reserved ids keeps a row for each runtime that it has made", async () => {
  const clock = manualClock();
  const answers = [new Error("no engine"), "one", "two"];
  const onCreate = () => {
    const answer = answers.shift();
    if (answer instanceof Error) throw answer;
    return { runtimeId: answer };
  };
  const { touch, rows, service, backend } = await hostWith(
    { reserved: false, onCreate },
    { clock },
  );
  await expect(touch()).rejects.toThrow("no engine");
  expect(await rows()).toEqual([]);
  await touch();
  await clock.advance(5 * 60_000);
  await touch();
  expect(idsOf(await rows())).toEqual(["two", "one"]);
  await service.recreate({ all: true });
  expect(idsOf(backend.removed).sort()).toEqual(["one", "two"]);
});

test.for([(store) => store, withoutSync])(
  "a warm command writes nothing and calls no factory (%#)",
  async (wrap) => {
    let commits = 0;
    const wrapStore = (store) =>
      wrap({ ...store, commit: (...args) => (commits++, store.commit(...args)) });
    const { service, touch, backend } = await hostWith({}, { wrapStore, clock: manualClock() });
    await touch();
    commits = 0;
    for (let round = 0; round < 5; round++) {
      await using box = await service.open();
      await run(box, "true");
    }
    expect([commits, backend.created.length]).toEqual([0, 1]);
  },
);

test("a listing does not wait for ever for a backend, and says what failed", async () => {
  const clock = manualClock();
  const { register, touch, service } = await sandboxHost({ clock });
  const [asked, answer] = [deferred(), deferred()];
  const backend = shellBackend();
  backend.manager.describeRuntime = () => (asked.resolve(), answer.promise);
  await register(backend);
  await touch();
  const listing = service.list();
  await asked.promise;
  await clock.advance(10_000);
  expect(await listing).toMatchObject({
    mode: "off",
    defaultBackend: "test",
    backends: expect.arrayContaining([{ id: "local" }, { id: "test", pluginId: "backend" }]),
    runtimes: [{ runtimeId: "box-1", problem: expect.stringContaining("within 10000 ms") }],
  });
  answer.resolve({});
});

test("SB-15 the first stored format opens", async () => {
  const settings = { workspaceAccess: "rw" };
  const { store, rows, touch, service, backend } = await hostWith(
    {},
    { settings, clock: manualClock() },
  );
  const records = JSON.parse(readFileSync(new URL("fixtures/records-1.json", import.meta.url)));
  await store.commit(
    [],
    records.map((record) => ({ type: "put", ...record })),
  );

  expect(await rows()).toMatchObject([
    { runtimeId: "stored-1", state: "ready", configLabel: "small", configLabelKind: "Class" },
    { runtimeId: "stored-2", state: "removing-pending", removalError: "provider down" },
  ]);
  await service.recreate({ agent: "ops" });
  expect(backend.removed).toMatchObject([{ containerName: "stored-2", sessionKey: "agent:ops" }]);
  expect(await touch()).toBe("stored-1");
  expect(backend.created).toMatchObject([{ workspaceDir: "/srv/workspace" }]);
});

test("a host that has listed its runtimes tells of another's changes, and of its own once", async () => {
  const serving = await sandboxHost();
  const command = await sandboxHost({ dir: serving.dir });
  for (const host of [serving, command]) await host.register(shellBackend());
  await command.touch();
  await serving.rows();
  const heard = [];
  serving.registry.onBroadcast(({ payload }) => heard.push(payload.state));

  await command.service.recreate({ all: true });
  await expect.poll(() => heard.at(-1), { timeout: 30_000 }).toBe("removed");
  heard.length = 0;
  await serving.touch();
  await serving.service.recreate({ all: true });
  expect(heard).toEqual(["pending", "ready", "removing", "removed"]);
});
