import { describe, expect, it, vi } from "vitest";
import { failure, newHost, newStore, SCHEMA, TOKEN } from "./support.js";

const withFields = (properties: object, more = {}): object => ({
  configSchema: { type: "object", properties, ...more },
});

describe("registration", () => {
  it.each<[object, string]>([
    [{ configSchema: null }, "configSchema"],
    [{ configSchema: {} }, "configSchema"],
    [{ configSchema: { type: "object", "x-sensitive": true } }, "configSchema"],
    [{ configSchemaVersion: 0 }, "configSchemaVersion"],
    [{ createInstance: undefined }, "createInstance"],
    [{ migrateConfig: true }, "migrateConfig"],
    [{ messages: { en: "Hi" } }, "messages"],
    [withFields({ a: { type: ["string", "null"] } }), "configSchema.properties.a.type"],
    [withFields({ a: { type: "string", $ref: "#" } }), "configSchema.properties.a.$ref"],
    [withFields({ a: { type: "string", pattern: "(" } }), "configSchema.properties.a.pattern"],
    [withFields({}, { required: ["a"] }), "configSchema.required"],
    [withFields({}, { if: { properties: { a: {} } } }), "configSchema.if.properties.a"],
    [
      withFields({ a: { type: "string", "x-sensitive": true, default: "" } }),
      "configSchema.properties.a.default",
    ],
    [
      withFields({ a: { type: "string", anyOf: [{ "x-sensitive": true }] } }),
      "configSchema.properties.a.anyOf.0.x-sensitive",
    ],
    [
      { paramsSchema: withFields({ a: { type: "array" } }).configSchema },
      "paramsSchema.properties.a.type",
    ],
  ])("IS-9 IS-10 IS-29 refuses %j at load, by field", async (type, field) => {
    const { status, instances } = await newHost(type);
    expect(status.diagnostics).toMatchObject([{ code: "INVALID_REGISTRATION", field }]);
    expect(await instances.types()).toEqual([]);
  });

  it("names a type in the closest locale", async () => {
    const { instances } = await newHost({
      defaultLocale: "en",
      nameKey: "name",
      descriptionKey: "about",
      messages: { "zh-CN": { name: "探针" }, en: { name: "Probe", about: "Probes." } },
    });
    expect(await instances.types("ZH_tw")).toMatchObject([
      { name: "探针", description: "Probes." },
    ]);
    expect(await instances.types("fr")).toMatchObject([{ name: "Probe" }]);
  });
});

describe("saving", () => {
  it.each([
    [{ extra: 1 }, "/extra"],
    [{ count: "1" }, "/count"],
    [{ count: 2 ** 53 }, "/count"],
    [{ count: Infinity }, ""],
    [{ label: "x".repeat(70_000) }, ""],
    [{ token: TOKEN }, "/token"],
  ])("IS-11 refuses bad config %#, and stores nothing", async (config, path) => {
    const { create, store } = await newHost();
    const error = await failure(create("a", config));
    expect(error).toMatchObject({ code: "CONFIG_INVALID", details: { problems: [{ path }] } });
    expect(await store.count({})).toBe(0);
  });

  it("IS-9 applies formats, bounds and conditions", async () => {
    const { create } = await newHost(
      withFields(
        {
          url: { type: "string", format: "uri", "x-ui": { advanced: true } },
          mode: { type: "string", enum: ["a", "b"] },
          size: { type: "number", multipleOf: 5 },
        },
        JSON.parse(`{
          "if": { "properties": { "mode": { "const": "b" } }, "required": ["mode"] },
          "then": { "required": ["size"] }
        }`),
      ),
    );
    for (const config of [{ url: "no uri" }, { mode: "c" }, { mode: "b" }, { size: 7 }]) {
      await expect(create("a", config)).rejects.toMatchObject({ code: "CONFIG_INVALID" });
    }
    const config = { url: "https://example.com", mode: "b", size: 10 };
    expect(await create("a", config)).toMatchObject({ status: "ready", config });
  });

  it("IS-4 IS-12 IS-18 IS-29 IS-31 gives a frozen config without secrets or defaults", async () => {
    const secret = { type: "string", "x-sensitive": true };
    const { instances, act } = await newHost(
      withFields({
        label: SCHEMA.properties.label,
        auth: { type: "object", properties: { user: { type: "string" }, "a/b": secret } },
        keys: { type: "array", items: { type: "object", properties: { key: secret } } },
        unset: secret,
      }),
    );
    const view = await instances.create({
      id: "a",
      type: "probe",
      config: { auth: { user: "ada" } },
      secretEdits: {
        "/auth/a~1b": { action: "replace", value: TOKEN },
        "/keys": { action: "replace", value: [{ key: "k" }] },
      },
    });
    expect(view.config).toEqual({ auth: { user: "ada" } });
    expect(view.secretPresence).toEqual({ "/auth/a~1b": true, "/keys": true, "/unset": false });

    const { config, services } = await act("a", (self) => self);
    expect(config).toEqual(view.config);
    expect(Object.isFrozen(config.auth)).toBe(true);
    const value = { auth: { "a/b": TOKEN }, keys: [{ key: "k" }] };
    expect(await services.readSecrets()).toEqual({ value, version: 1 });
  });

  it("IS-30 leaves no empty object where a nested secret was cleared", async () => {
    const nested = (properties) => ({ type: "object", properties });
    const password = SCHEMA.properties.token;
    const { instances, servicesOf } = await newHost(
      withFields({ net: nested({ proxy: nested({ password }) }) }),
    );
    const edit = (action, more = {}) => ({ "/net/proxy/password": { action, ...more } });
    await instances.create({
      id: "a",
      type: "probe",
      secretEdits: edit("replace", { value: TOKEN }),
    });
    await instances.update({ id: "a", expectedVersion: 1, secretEdits: edit("clear") });
    expect((await (await servicesOf("a")).readSecrets()).value).toEqual({});
  });

  it("IS-13 shows validateConfig the secrets, and reports only its paths", async () => {
    const validateConfig = vi.fn(async ({ token }) => [
      { message: `bad ${token}`, path: "/token" },
    ]);
    const { create } = await newHost({ validateConfig });
    await failure(create("a", { count: "1" }));
    expect(validateConfig).not.toHaveBeenCalled();

    const error = await failure(create("a", {}, TOKEN));
    expect(validateConfig).toHaveBeenCalledWith({ token: TOKEN });
    const problems = [{ path: "/token", message: "was refused by the plugin" }];
    expect(error).toMatchObject({ code: "CONFIG_INVALID", details: { problems } });
    expect(error.message).not.toContain("bad");
  });

  it("IS-14 refuses to change, clear or fill an immutable field", async () => {
    const { create, instances } = await newHost();
    await create("a", { bucket: "one" });
    await create("b");
    for (const [id, config] of [
      ["a", { bucket: "two" }],
      ["a", {}],
      ["b", { bucket: "one" }],
    ] as const) {
      const error = await failure(instances.update({ id, expectedVersion: 1, config }));
      expect(error.code).toBe("NEW_INSTANCE_REQUIRED");
    }
  });

  it("IS-30 IS-32 edits secrets, keeping the state and what the plugin stored", async () => {
    const { create, instances, servicesOf } = await newHost();
    await create("a", {}, TOKEN);
    const services = await servicesOf("a");
    await services.updateState({ n: 1 }, 1);
    await services.updateSecrets({ token: TOKEN, session: "s" }, 1);
    const edit = async (expectedVersion: number, secretEdits) => {
      await instances.update({ id: "a", expectedVersion, secretEdits });
      return services.readSecrets();
    };

    expect(await edit(1, {})).toEqual({ value: { token: TOKEN, session: "s" }, version: 3 });
    expect((await edit(2, { "/token": { action: "replace", value: "" } })).value.token).toBe("");
    expect((await edit(3, { "/token": { action: "clear" } })).value).toEqual({ session: "s" });
    expect((await failure(edit(3, {}))).code).toBe("CONFLICT");
    expect((await failure(edit(4, { "/label": { action: "clear" } }))).code).toBe("CONFIG_INVALID");
    expect(await services.readState()).toEqual({ value: { n: 1 }, version: 2 });
  });

  it("lets one of two saves of a version through, and keeps a token refreshed meanwhile", async () => {
    let duringSave = async () => {};
    const { create, instances, servicesOf } = await newHost({
      validateConfig: () => duringSave().then(() => []),
    });
    await create("a");
    const services = await servicesOf("a");
    let refreshing: Promise<void> | undefined;
    duringSave = () => (refreshing ??= services.updateSecrets({ session: "new" }, 1));
    const saves = ["x", "y"].map((label) =>
      instances.update({ id: "a", expectedVersion: 1, config: { label } }),
    );
    const outcomes = (await Promise.allSettled(saves)).map(({ status }) => status);
    expect(outcomes.toSorted()).toEqual(["fulfilled", "rejected"]);
    expect((await services.readSecrets()).value).toEqual({ session: "new" });
  });

  it("lets a user of the port prepare a config and veto a deletion", async () => {
    const { create, instances, store } = await newHost();
    let asked = 0;
    instances.addHooks({
      prepareConfig: (config) => ({ ...config, label: `/data/${config.label as string}` }),
      async beforeDelete() {
        if (asked++ > 0) return { inUse: "It has a file." };
        await store.commit([], [{ type: "put", key: "file", value: 1 }]);
        return { checks: [{ key: "file", version: null }] };
      },
    });
    expect((await create("a", { label: "x" })).config).toEqual({ label: "/data/x" });
    expect((await failure(instances.delete({ id: "a" }))).code).toBe("INSTANCE_IN_USE");
  });

  it("needs the admin scope for every change", async () => {
    const { registry } = await newHost();
    const admin = registry.operations().filter(({ scope }) => scope === "operator.admin");
    const names = ["instances.create", "instances.update", "instances.delete"];
    expect(admin.map(({ name }) => name)).toEqual(names);
  });
});

describe("declared instances", () => {
  const declaring = (config: object, type = "probe") => ({ instances: { a: { type, config } } });

  it("replaces a default, is read-only, and shows no secret", async () => {
    const config = declaring({ label: "mine", token: TOKEN });
    const { instances, create, act } = await newHost({}, { config });
    instances.declareDefault("a", { type: "probe" });
    expect(await act("a", (self) => self.config)).toEqual({ label: "mine" });
    expect(await instances.views()).toMatchObject([
      { source: "config", config: { label: "mine" }, secretPresence: { "/token": true } },
    ]);
    expect((await failure(instances.delete({ id: "a" }))).code).toBe("INSTANCE_READ_ONLY");
    expect((await failure(create("a"))).code).toBe("INSTANCE_EXISTS");
  });

  it.each([
    [declaring({ tokn: TOKEN }), "CONFIG_INVALID"],
    [declaring({ token: TOKEN }, "absent"), "INSTANCE_TYPE_NOT_FOUND"],
  ])("tells why %j cannot start, without showing its values", async (config, code) => {
    const { instances, logs } = await newHost({}, { config });
    await instances.start();
    const view = await instances.view("a");
    expect(view).toMatchObject({ status: "unavailable", problem: { code } });
    expect(JSON.stringify([view, logs])).not.toContain(TOKEN);
  });

  it("follows a new config, and leaves no runtime of a removed declaration", async () => {
    const config = declaring({ label: "1", token: TOKEN });
    const { instances, registry, events } = await newHost({}, { config });
    await instances.start();
    const before = await instances.get("a");
    await registry.updateConfig({ ...config });
    expect(await instances.get("a")).toEqual(before);

    await registry.updateConfig({ instances: { b: { type: "probe" } } });
    expect(await instances.get("a")).toBeUndefined();
    const expected = ["create a:1", "create b:", "dispose a:1"];
    await vi.waitFor(() => expect(events.toSorted()).toEqual(expected));
  });

  it("keeps a refreshed secret until the operator declares another", async () => {
    const store = await newStore();
    const start = async (token: string) =>
      (await newHost({}, { store, config: declaring({ token }) })).servicesOf("a");
    await (await start("first")).updateSecrets({ token: "refreshed", session: "s" }, 1);
    const read = async (token: string) => (await (await start(token)).readSecrets()).value;
    expect(await read("first")).toEqual({ token: "refreshed", session: "s" });
    expect(await read("second")).toEqual({ token: "second", session: "s" });
  });
});

describe("upgrades", () => {
  const second = (migrateConfig) => ({
    ...withFields({
      title: { type: "string", "x-immutable": true },
      key: SCHEMA.properties.token,
    }),
    configSchemaVersion: 2,
    migrateConfig,
  });
  const rename = async ({ config }) => ({ title: config.label, key: config.token });

  it("IS-14 IS-15 migrates the whole config once, and may fill an immutable field", async () => {
    const { create, load, act } = await newHost();
    await create("a", { label: "x" }, TOKEN);
    const migrateConfig = vi.fn(rename);
    await load(second(migrateConfig), "2.0.0");
    const [self] = await Promise.all([1, 2, 3].map(() => act("a", (it) => it)));

    const from = { pluginVersion: "1.0.0", configSchemaVersion: 1 };
    const config = { label: "x", token: TOKEN };
    expect(migrateConfig.mock.calls).toEqual([[{ from, apiVersion: 1, config }]]);
    expect(self.config).toEqual({ title: "x" });
    expect(await self.services.readSecrets()).toEqual({ value: { key: TOKEN }, version: 2 });
  });

  it.each([
    [() => Promise.reject(new Error(`no ${TOKEN}`)), "PLUGIN_MIGRATION_FAILED"],
    [async () => [], "PLUGIN_MIGRATION_FAILED"],
    [async () => ({ title: 1 }), "CONFIG_INVALID"],
  ])("IS-15 changes nothing when migration %# fails", async (migrateConfig, reason) => {
    const { create, load, act, store } = await newHost();
    await create("a", { label: "x" }, TOKEN);
    const before = await store.list({ limit: 100 });
    await load(second(migrateConfig), "2.0.0");
    const error = await failure(act("a", () => 1));
    expect(error).toMatchObject({ code: "INSTANCE_UNAVAILABLE", details: { reason } });
    expect(error.message).not.toContain(TOKEN);
    expect(await store.list({ limit: 100 })).toEqual(before);

    await load();
    expect(await act("a", (self) => self.config)).toEqual({ label: "x" });
  });

  it("IS-15 upgrades once between hosts, while one with the earlier plugin serves on", async () => {
    const store = await newStore();
    const [old, one, two] = await Promise.all([1, 2, 3].map(() => newHost({}, { store })));
    await old.create("a", { label: "x" }, TOKEN);
    await Promise.all([one, two].map((host) => host.load(second(rename), "1.10.0")));
    const configs = await Promise.all([one, two].map(({ act }) => act("a", (self) => self.config)));

    expect(configs).toEqual([{ title: "x" }, { title: "x" }]);
    expect(await old.act("a", (self) => self.config)).toEqual({ label: "x" });
    expect((await old.instances.view("a")).version).toBe(2);
  });

  it("IS-15 migrates for a later version with the same schema, never for an earlier one", async () => {
    const { create, load, act } = await newHost();
    await create("a", { count: 0 });
    const migrateConfig = async ({ config }) => ({ count: config.count + 1 });
    const counts = [];
    for (const version of ["1.9.0", "1.10.0-rc.1", "1.10.0", "1.9.0", "1.10.0"]) {
      await load({ migrateConfig }, version);
      counts.push(await act("a", (self) => self.config.count));
    }
    expect(counts).toEqual([1, 2, 3, 3, 3]);
  });
});
