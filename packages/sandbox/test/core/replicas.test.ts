import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HoldfastError, systemClock, thisProcess } from "@holdfast/registry-core";
import { afterAll, expect, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { eventually } from "../../../../test-support/holdfast.js";
import { startPostgres } from "../../../../test-support/postgres.js";
import { startDeployment } from "../../../../test-support/replicas.js";
import { clearPrivateDirs, makePrivateDir } from "../../src/shell/private-dir.js";
import { pluginOf, sandboxHost, shellBackend, withoutSync } from "./support.js";

let postgres;
afterAll(() => postgres?.stop());

async function deploy(context, { onOneMachine = false, ...backendOptions } = {}) {
  postgres ??= await startPostgres(context);
  const sandbox = { backend: "test", workspaceAccess: "none" };
  const deployment = await startDeployment(context, {
    postgres,
    config: { agents: { defaults: { sandbox } } },
  });
  const backend = Object.assign(shellBackend(backendOptions), { onOneMachine });
  const removedBy = [];
  async function replica(options = {}) {
    const host = await deployment.host(options);
    const manager = {
      ...backend.manager,
      removeRuntime: async () => void removedBy.push(host.dataDir),
    };
    await host.registry.load(
      pluginOf("backend", (api) => api.registerSandboxBackend("test", { ...backend, manager })),
    );
    return host;
  }
  return { ...deployment, backend, removedBy, replica };
}

async function touch(host) {
  await using opened = await host.sandbox.open();
  return opened.runtimeId;
}

const stateOf = (host) => join(host.dataDir, "state");
const copiesIn = (dir: string) =>
  existsSync(join(dir, "sandboxes")) ? readdirSync(join(dir, "sandboxes")) : [];

/** Takes a replica's directory out of the others' sight, as on a machine of its own. */
function hide(host) {
  const hidden = `${stateOf(host)}-hidden`;
  renameSync(stateOf(host), hidden);
  return { hidden, show: () => renameSync(hidden, stateOf(host)) };
}

test("three replicas that race share one runtime and one private copy", async (context) => {
  const { replica } = await deploy(context, { onOneMachine: true });
  const hosts = await Promise.all([replica(), replica(), replica()]);
  expect(new Set(await Promise.all(hosts.map(touch))).size).toBe(1);
  expect(hosts.flatMap((host) => copiesIn(stateOf(host)))).toHaveLength(1);
  expect((await hosts[2].sandbox.recreate({ all: true })).removed).toHaveLength(1);
  expect(hosts.flatMap((host) => copiesIn(stateOf(host)))).toEqual([]);
});

test("a runtime on one machine is named as such elsewhere, and removed by its owner", async (context) => {
  const { replica, removedBy, backend } = await deploy(context, { onOneMachine: true });
  const [a, b] = await Promise.all([replica(), replica()]);
  await touch(a);
  hide(a);
  await expect(touch(b)).rejects.toMatchObject({ code: "SANDBOX_ON_OTHER_REPLICA" });
  expect(backend.created).toHaveLength(1);
  expect((await b.sandbox.list()).runtimes).toMatchObject([
    { state: "ready", problem: expect.stringContaining(stateOf(a)) },
  ]);
  expect((await b.sandbox.recreate({ all: true })).removed).toHaveLength(1);
  expect(removedBy).toEqual([a.dataDir]);

  await touch(a);
  await a.close();
  renameSync(stateOf(a), `${stateOf(a)}-gone`);
  expect((await b.sandbox.recreate({ all: true })).failed).toHaveLength(1);
  expect((await b.sandbox.list()).runtimes).toMatchObject([{ state: "ready" }]);
  const forced = await b.sandbox.recreate({ all: true, force: true });
  expect(forced.removed[0].leftBehind).toContain("another replica");
  expect(removedBy).toEqual([a.dataDir]);
});

test("any replica uses and removes a remote runtime, whose copy goes when its disk is back", async (context) => {
  const { replica, removedBy } = await deploy(context);
  const [a, b] = await Promise.all([replica(), replica()]);
  const runtimeId = await touch(a);
  await a.close();
  const { hidden, show } = hide(a);
  expect(await touch(b)).toBe(runtimeId);
  expect([existsSync(stateOf(a)), copiesIn(stateOf(b))]).toEqual([false, []]);
  await b.sandbox.recreate({ all: true });
  expect([removedBy, copiesIn(hidden).length]).toEqual([[b.dataDir], 1]);

  show();
  await replica({ dataDir: a.dataDir });
  await eventually(() => expect(copiesIn(stateOf(a))).toEqual([]));
});

test("a sweep removes a half-made runtime with no request, but not one in the making", async (context) => {
  const making = { reached: false, fail: undefined };
  const onCreate = () =>
    new Promise((_, reject) => Object.assign(making, { reached: true, fail: reject }));
  const { replica, removedBy } = await deploy(context, { onCreate, onOneMachine: true });
  let aheadMs = 0;
  const clock = { ...systemClock, now: () => Date.now() + aheadMs };
  const [a, b] = await Promise.all([replica({ clock }), replica({ clock })]);
  const opening = touch(a).catch(() => {});
  await eventually(() => expect(making.reached).toBe(true));
  aheadMs = 120_000;
  expect(await b.sandbox.prune()).toEqual({ removed: [], failed: [] });

  making.fail(new Error("cut off"));
  await opening;
  // Its start brings the sweep forward.
  await replica();
  await eventually(() => expect(removedBy).toHaveLength(1));
  await eventually(() => expect(copiesIn(stateOf(a))).toEqual([]));
});

test("a runtime whose id the store could not take is removed at once", async () => {
  const wrapStore = (store) => ({
    ...withoutSync(store),
    async commit(checks, writes) {
      const publishes = writes.some(({ value }) => value?.state === "ready");
      if (!publishes) return store.commit(checks, writes);
      throw new HoldfastError("STORE_UNAVAILABLE", "The store is down.", { retryable: true });
    },
  });
  const host = await sandboxHost({ wrapStore });
  const backend = shellBackend({ reserved: false });
  await host.register(backend);
  await expect(host.touch()).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });
  expect(backend.removed).toMatchObject([{ containerName: expect.stringMatching(/^plain-/) }]);
});

test("the temporary directories of a dead process are cleared, and no others", async () => {
  const parent = tempDir({ "holdfast-ssh-others/key": "" });
  const [live, dead] = [makePrivateDir(parent, "ssh"), makePrivateDir(parent, "env")];
  const { pid } = spawnSync("true");
  writeFileSync(join(dead, ".owner"), JSON.stringify({ ...thisProcess(), pid }));
  await clearPrivateDirs(parent);
  expect([live, dead, join(parent, "holdfast-ssh-others")].map(existsSync)).toEqual([
    true,
    false,
    true,
  ]);
});
