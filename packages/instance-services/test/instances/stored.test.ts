import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { definePlugin } from "@holdfast/registry-core";
import { expect, it, onTestFinished, vi } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { instanceServices, type StoredServices } from "../../src/plugin.js";
import { failure, KEY, newHost, newStore, SCHEMA, TOKEN } from "./support.js";

const WORKER = fileURLToPath(new URL("children/worker.mjs", import.meta.url));

/** Gives a function that lets the worker begin, and resolves to what it printed. */
async function startWorker(job: string, file: string) {
  const child = spawn(process.execPath, [WORKER, job, file, KEY], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const exited = once(child, "close");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  expect((await lines.next()).value).toBe("ready");
  return async () => {
    child.stdin.end("go\n");
    expect(await exited).toEqual([0, null]);
    return Number((await lines.next()).value);
  };
}

it.each(["State", "Secrets"] as const)(
  "IS-1 IS-20 IS-22 IS-23 IS-24 IS-28 IS-35 versions the %s of each instance",
  async (kind) => {
    const { create, servicesOf } = await newHost();
    await Promise.all([create("a"), create("b")]);
    const [a, b] = await Promise.all([servicesOf("a"), servicesOf("b")]);
    const read = () => a[`read${kind}`]();
    const update = (value, version: number) => a[`update${kind}`](value, version);
    const empty = { value: {}, version: 1 };

    expect(await read()).toEqual(empty);
    const racing = await Promise.allSettled([1, 2, 3].map((n) => update({ n }, 1)));
    const codes = racing.map((it) => (it.status === "rejected" ? it.reason.code : it.value));
    expect(codes.map(String).toSorted()).toEqual(["CONFLICT", "CONFLICT", "undefined"]);

    const value = { list: [1] };
    const updating = update(value, 2);
    value.list.push(2);
    await updating;
    ((await read()).value.list as number[]).push(3);
    for (const bad of [[], null, { at: new Date() }, { n: NaN }, { text: "x".repeat(2 ** 20) }]) {
      expect((await failure(update(bad, 3))).code).toBe("INVALID_INPUT");
    }
    expect(await read()).toEqual({ value: { list: [1] }, version: 3 });
    expect(await a[kind === "State" ? "readSecrets" : "readState"]()).toEqual(empty);
    expect(await b[`read${kind}`]()).toEqual(empty);
  },
);

it("IS-1 leaves nothing of a deleted instance, and keeps it from its namesake", async () => {
  const { create, servicesOf, instances, store } = await newHost();
  await create("a", {}, TOKEN);
  const deleted = await servicesOf("a");
  await deleted.updateState({ n: 1 }, 1);
  await instances.delete({ id: "a" });
  await deleted.updateState({ n: 2 }, 2);
  expect(await store.count({ prefix: "instances/" })).toBe(0);
  expect(await store.count({ prefix: "vault/secrets/" })).toBe(0);

  await create("a", {}, "another token");
  expect((await deleted.readSecrets()).value).toEqual({ token: TOKEN });
  expect(await (await servicesOf("a")).readState()).toEqual({ value: {}, version: 1 });
});

it("IS-34 makes an instance unavailable under a wrong key or damage, which a save cures", async () => {
  const store = await newStore();
  await (await newHost({}, { store })).create("a", {}, TOKEN);
  const wrong = await newHost({}, { store, key: "f".repeat(64) });
  expect((await failure(wrong.servicesOf("a"))).details?.reason).toBe("SECRET_KEY_WRONG");

  await store.commit([], [{ type: "put", key: "vault/secrets/a", value: null }]);
  const { instances } = await newHost({}, { store });
  expect((await instances.view("a")).problem?.code).toBe("SECRET_UNREADABLE");
  const save = (secretEdits) => instances.update({ id: "a", expectedVersion: 1, secretEdits });
  expect((await failure(save({}))).code).toBe("SECRET_UNREADABLE");
  expect((await save({ "/token": { action: "replace", value: TOKEN } })).status).toBe("ready");
});

it("IS-34 leaves no trace in the store's files of a field that has become sensitive", async () => {
  const dir = tempDir();
  const { create, load, servicesOf } = await newHost(
    {},
    { store: await newStore(join(dir, "db")) },
  );
  const isOnDisk = () => readdirSync(dir).some((it) => readFileSync(join(dir, it)).includes(TOKEN));
  await create("a", { label: TOKEN });
  expect(isOnDisk()).toBe(true);
  await load({ configSchema: { type: "object", properties: { label: SCHEMA.properties.token } } });
  expect((await (await servicesOf("a")).readSecrets()).value).toEqual({ label: TOKEN });
  expect(isOnDisk()).toBe(false);
});

it("IS-24 IS-35 loses no update of four processes that make 1,000 attempts each", async () => {
  const file = join(tempDir(), "store.db");
  const { create, servicesOf } = await newHost({}, { store: await newStore(file) });
  await create("a");
  const workers = await Promise.all([1, 2, 3, 4].map(() => startWorker("count", file)));
  const updates = await Promise.all(workers.map((go) => go()));

  const count = updates.reduce((sum, each) => sum + each);
  // Each conflict is some other process's update, so a quarter succeed at the least.
  expect(count).toBeGreaterThanOrEqual(1000);
  expect(await (await servicesOf("a")).readState()).toEqual({
    value: { count },
    version: count + 1,
  });
});

it("IS-52 replaces the runtime, and tells clients, when another process saves", async () => {
  const file = join(tempDir(), "store.db");
  const { create, instances, registry, events } = await newHost(
    {},
    { store: await newStore(file) },
  );
  await create("a", { label: "ours" });
  await instances.start();
  const go = await startWorker("save", file);
  const heard: unknown[] = [];
  registry.onBroadcast((broadcast) => heard.push(broadcast));
  await go();

  const changed = {
    event: "instances.changed",
    payload: { id: "a" },
    scope: "operator.read",
    local: true,
  };
  await vi.waitFor(() => expect(heard).toEqual([changed]), 20_000);
  expect(events).toEqual(["create a:ours", "dispose a:ours", "create a:theirs"]);
});

it("IS-19 opens what the first release stored", async () => {
  const store = await newStore();
  const fixture = readFileSync(new URL("fixtures/records-1.json", import.meta.url), "utf8");
  const records = Object.entries(JSON.parse(fixture));
  await store.commit(
    [],
    records.map(([key, value]) => ({ type: "put", key, value })),
  );
  const config = { instances: { declared: { type: "probe", config: { token: "declared" } } } };
  const { instances, registry, servicesOf } = await newHost({}, { store, config });
  let own!: StoredServices;
  await registry.load(
    definePlugin({
      id: "notes",
      uses: [instanceServices],
      register: (api) => void (own = api.instances.own),
    }),
  );

  expect(await instances.view("stored")).toMatchObject({
    name: "Stored",
    version: 2,
    config: { label: "é", bucket: "b" },
    secretPresence: { "/token": true },
  });
  const owners = {
    stored: await servicesOf("stored"),
    declared: await servicesOf("declared"),
    own,
  };
  for (const [name, services] of Object.entries(owners)) {
    expect(await services.readState()).toEqual({ value: { of: name }, version: 2 });
    expect(await services.readSecrets()).toEqual({
      value: { token: `token of ${name}` },
      version: name === "stored" ? 3 : 2,
    });
  }
});
