import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { type Broadcast, provide, type Registry, storePort } from "@holdfast/registry-core";
import { openSqliteStore } from "@holdfast/store";
import { Check } from "typebox/schema";
import { describe, expect, onTestFinished, test } from "vitest";
import { tempDir, writeFiles } from "../../../test-support/files.js";
import { pluginManagerContract } from "../src/index.js";
import { host, hostIn, manifest, names, offered, offering, pluginFiles } from "./support.js";

const echoConfig = offering("api.pluginConfig");

function entries(all: object) {
  return { plugins: { entries: all } };
}

function operation(registry: Registry, name: string) {
  const found = registry.operations().find((it) => it.name === name)!;
  const context = { scopes: [], signal: new AbortController().signal };
  return { ...found, call: async (params: object) => found.handler(params as never, context) };
}

describe("which plugins are on", () => {
  const inFolder = (folder: string, files: object) =>
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));
  const files = {
    ...inFolder("ext", pluginFiles("external")),
    ...inFolder("ship", pluginFiles("default", undefined, { enabledByDefault: true })),
    ...inFolder("ship", pluginFiles("bundled")),
    ...inFolder("work", pluginFiles("workspace")),
  };
  const places = { paths: ["ext"], bundledPaths: ["ship"], workspacePaths: ["work", "absent"] };
  const on = { enabled: true };

  test.each([
    [{}, ["external", "default"]],
    [{ enabled: false, entries: { external: on } }, []],
    [{ deny: ["external"], allow: ["external"], entries: { external: on } }, []],
    [{ entries: { external: { enabled: false }, default: { enabled: false } } }, []],
    [{ entries: { bundled: on, workspace: on } }, ["external", "bundled", "default", "workspace"]],
    [{ allow: ["workspace", "bundled"], entries: { external: on } }, ["workspace"]],
    [{ allow: [] }, ["external", "default"]],
  ])("API-4 with %j they are %j", async (plugins, expected) => {
    const { manager, registry } = host(files, { ...places, config: { plugins } });
    await manager.loadAll();
    expect(registry.plugins().map(({ id }) => id)).toEqual(expected);
    for (const { id, disabledReason } of await manager.discover()) {
      expect(disabledReason === undefined).toBe((expected as string[]).includes(id));
    }
  });

  test("API-4 enabledByConfig turns a bundled plugin on and off with the config", async () => {
    const enabledByConfig = { "agents.list.*.mode": ["all"], "box.settings": true };
    const shipped = inFolder("ship", pluginFiles("boxed", undefined, { enabledByConfig }));
    const { manager, registry } = host(shipped, { bundledPaths: ["ship"] });
    const isOnWith = async (config) => {
      await manager.applyConfig(config);
      return registry.generation("boxed") !== undefined;
    };

    expect(await isOnWith({})).toBe(false);
    expect(await isOnWith({ agents: { list: [{ mode: "off" }, { mode: "all" }] } })).toBe(true);
    expect(await isOnWith({ agents: { list: [{ mode: "off" }] } })).toBe(false);
    expect(await isOnWith({ box: { settings: {} } })).toBe(true);
    expect(await isOnWith({ box: { settings: {} }, plugins: { deny: ["boxed"] } })).toBe(false);
  });

  test("API-4 contracts are told the origin, the settings and what was explicit", async () => {
    const config = entries({ workspace: { enabled: true, grants: ["g"], config: { a: 1 } } });
    const { manager, registry } = host(files, { ...places, config });
    await manager.loadAll();
    const info = (id: string) => registry.generation(id)?.plugin;
    expect(info("default")).toMatchObject({ origin: "bundled", explicitlyEnabled: false });
    expect(info("external")).toMatchObject({ origin: "external", explicitlyEnabled: false });
    expect(info("workspace")).toMatchObject({ origin: "external", explicitlyEnabled: true });
    expect(info("workspace")?.settings).toEqual({ grants: ["g"] });
  });
});

describe("discovery", () => {
  test("API-1 API-5 listing runs no code, and startup runs each plugin once", async () => {
    const source = `import fs from "node:fs"; fs.mkdirSync(__dirname + "/ran"); ${offering("1")}`;
    const { dir, manager, statuses } = host(pluginFiles("demo", source));
    expect(await manager.discover()).toMatchObject([{ id: "demo", enabled: true, problems: [] }]);
    await manager.list();
    expect(existsSync(join(dir, "demo/ran"))).toBe(false);

    // A second run would fail on the directory that the first one made.
    await Promise.all([manager.loadAll(), manager.loadAll()]);
    expect(existsSync(join(dir, "demo/ran"))).toBe(true);
    expect(await statuses()).toEqual({ demo: "active" });
    expect((await manager.list()).plugins[0]?.diagnostics).toEqual([]);
  });

  test("a directory that is reached twice is one plugin, and a repeated id is reported", async () => {
    const dir = tempDir({
      ...pluginFiles("a", offering("'first'"), { id: "demo" }),
      ...pluginFiles("b", offering("'second'"), { id: "demo" }),
    });
    symlinkSync(join(dir, "a"), join(dir, "link"));
    const { manager, registry } = hostIn(dir, { config: { plugins: { load: { paths: ["a"] } } } });
    await manager.loadAll();
    expect(offered(registry)).toBe("first");
    expect(await manager.list()).toMatchObject({
      plugins: [{ id: "demo" }],
      diagnostics: [{ code: "DUPLICATE_PLUGIN", message: expect.stringContaining(join(dir, "b")) }],
    });
  });

  test("an id in the config that no plugin has is reported", async () => {
    const plugins = { deny: ["Demo"], allow: ["demo"], entries: { demo: {}, dmeo: {} } };
    const { manager, logged } = host(pluginFiles("demo"), { config: { plugins } });
    await manager.loadAll();
    expect(logged).toEqual([
      expect.stringContaining('plugins.deny names "Demo",'),
      expect.stringContaining('plugins.entries names "dmeo",'),
    ]);
    expect((await manager.list()).diagnostics).toHaveLength(2);
  });

  test("a misnamed manifest and a link to nowhere fail, and other folders are passed over", async () => {
    const dir = tempDir({
      ...pluginFiles("fine"),
      "misnamed/holdfast.plugin.json5": "{}",
      "helpers/index.js": "",
      "notes.txt": "",
    });
    symlinkSync(join(dir, "moved"), join(dir, "link"));
    const { manager, statuses } = hostIn(dir);
    await manager.loadAll();
    expect(await statuses()).toEqual({ fine: "active", link: "failed", misnamed: "failed" });
  });

  test.each([
    ["a plugin", "demo", "links"],
    ["a folder of plugins", ".", "links/current"],
  ])("LT-19 a reload follows a link to %s that leads elsewhere now", async (_, target, path) => {
    const dir = tempDir({ "links/.keep": "", "broken/demo/holdfast.plugin.json": "{" });
    for (const n of ["1", "2"]) writeFiles(join(dir, n), pluginFiles("demo", offering(n)));
    const linkTo = (release: string) => {
      rmSync(join(dir, "links/current"), { force: true });
      symlinkSync(join(dir, release, target), join(dir, "links/current"));
    };
    linkTo("1");
    const { manager, registry } = hostIn(dir, { paths: [path] });
    await manager.loadAll();

    linkTo("broken");
    await expect(manager.reload(["demo"])).rejects.toThrow(/broken.demo.holdfast\.plugin\.json:1/);
    expect(offered(registry)).toBe(1);

    linkTo("2");
    await manager.reload(["demo"]);
    expect(offered(registry)).toBe(2);
  });

  test("a folder of code without a manifest says what it lacks", async () => {
    const [found] = await host({ "index.js": "" }).manager.discover();
    expect(found?.problems).toMatchObject([{ code: "MANIFEST_MISSING" }]);
  });

  test("LT-1 the load order decides a contested name, and outlives being disabled", async () => {
    const claim = "export default (api) => api.claim('name');";
    const { manager, registry } = host({
      ...pluginFiles("a", `await new Promise((done) => setTimeout(done, 50)); ${claim}`),
      ...pluginFiles("b", claim),
    });
    await manager.loadAll();
    expect(registry.lookup(names, "name")?.pluginId).toBe("a");
    await manager.setEnabled("a", false);
    await manager.setEnabled("a", true);
    expect(registry.plugins().map(({ id }) => id)).toEqual(["a", "b"]);
  });
});

describe("operations", () => {
  async function running() {
    const made = host({ ...pluginFiles("a"), ...pluginFiles("b") });
    await made.manager.loadAll();
    const events: Broadcast[] = [];
    made.registry.onBroadcast((event) => events.push(event));
    const call = (name: string, params = {}) => operation(made.registry, name).call(params);
    const changed = () => ({
      event: "plugins.changed",
      local: true,
      payload: { generation: made.registry.revision },
      scope: "operator.read",
    });
    return { ...made, events, call, changed };
  }

  test("GW-7 reading needs read, changing needs admin, and params are bounded", async () => {
    const { registry } = await running();
    expect(Object.fromEntries(registry.operations().map((it) => [it.name, it.scope]))).toEqual({
      "plugins.list": "operator.read",
      "plugins.holds": "operator.read",
      "plugins.timeline": "operator.read",
      "plugins.registrations": "operator.read",
      "plugins.reload": "operator.admin",
      "plugins.rescan": "operator.admin",
      "plugins.setEnabled": "operator.admin",
      "plugins.settings.get": "operator.admin",
      "plugins.settings.save": "operator.admin",
      "plugins.settings.reset": "operator.admin",
    });
    const { params } = operation(registry, "plugins.reload");
    const accepts = (n: number) => Check(params, { plugins: Array(n).fill({ pluginId: "a" }) });
    expect([0, 1, 64, 65].map(accepts)).toEqual([false, true, true, false]);
  });

  test("GW-7 plugins.list has a row for each plugin, also one that code loaded", async () => {
    const { call, registry } = await running();
    await registry.load({ id: "inline", register() {} });
    expect(await call("plugins.list")).toMatchObject({
      plugins: [
        { id: "a", name: "a", origin: "config", enabled: true, state: "enabled", status: "active" },
        { id: "b", installed: true, diagnostics: [], runtime: { state: "active" } },
        { id: "inline", origin: "bundled", enabled: true },
      ],
      mutationAllowed: true,
      generation: registry.revision,
    });
  });

  test("GW-7 plugins.reload replaces just those named, and says so", async () => {
    const { dir, call, registry, events, changed } = await running();
    writeFiles(dir, { "a/index.js": offering("2"), "b/index.js": offering("2") });
    const result = await call("plugins.reload", { plugins: [{ pluginId: "a" }] });
    expect([offered(registry, "a"), offered(registry, "b")]).toEqual([2, 1]);
    expect(result).toMatchObject({
      ok: true,
      restartRequired: false,
      pluginIds: ["a"],
      runtime: { pluginIds: ["a"], sourceDigests: { a: registry.status("a")?.digest } },
    });
    expect(events).toEqual([changed()]);
  });

  test.each([
    ["a/index.js", "export default (", "INVALID_SOURCE"],
    ["a/holdfast.plugin.json", "{", "INVALID_JSON"],
  ])("GW-7 a reload with a broken %s is rolled back", async (file, text, code) => {
    const { dir, manager, registry, events, changed } = await running();
    writeFiles(dir, { [file]: text });
    await expect(manager.reload(["a", "b"])).rejects.toMatchObject({
      code,
      details: {
        runtime: { pluginIds: ["a"], phase: "activate", committed: false },
        diagnostics: [{ code }],
        reloaded: ["b"],
      },
    });
    expect(events).toHaveLength(2);
    expect(events[1]).toEqual(changed());
    await manager.applyConfig({});
    expect(offered(registry, "a")).toBe(1);
  });

  test("GW-7 an unknown or disabled plugin is an invalid request, and nothing reloads", async () => {
    const { manager, registry } = await running();
    await manager.setEnabled("b", false);
    const { revision } = registry;
    const invalid = { code: "INVALID_REQUEST" };
    await expect(manager.reload(["a", "nope"])).rejects.toMatchObject(invalid);
    await expect(manager.reload(["a", "b"])).rejects.toMatchObject(invalid);
    await expect(manager.setEnabled("constructor", true)).rejects.toMatchObject(invalid);
    expect(registry.revision).toBe(revision);
  });

  test("reload finds a plugin that is new, and follows a change of id", async () => {
    const { dir, manager, statuses } = await running();
    writeFiles(dir, { ...pluginFiles("c"), "a/holdfast.plugin.json": manifest({ id: "z" }) });
    expect((await manager.reload(["a", "c"])).pluginIds).toEqual(["z", "c"]);
    expect(await statuses()).toEqual({ z: "active", b: "active", c: "active" });
  });

  test("LT-19 a reload after a dependency has changed requires a restart", async () => {
    const dep = "demo/node_modules/dep/index.js";
    const { dir, manager } = host({
      ...pluginFiles("demo", `import "dep"; ${offering("1")}`),
      [dep]: "",
    });
    await manager.loadAll();
    writeFiles(dir, { [dep]: "// changed" });
    expect((await manager.reload(["demo"])).restartRequired).toBe(true);
  });

  test("GW-7 plugins.setEnabled unloads and loads", async () => {
    const { call, registry, events, changed } = await running();
    expect(await call("plugins.setEnabled", { pluginId: "a", enabled: false })).toMatchObject({
      ok: true,
      plugin: { id: "a", enabled: false, state: "disabled", status: "disabled" },
    });
    expect([offered(registry, "a"), events]).toEqual([undefined, [changed()]]);
    await call("plugins.setEnabled", { pluginId: "a", enabled: true });
    expect([offered(registry, "a"), events[1]]).toEqual([1, changed()]);
  });

  test("GW-7 plugins.holds lists open holds by generation", async () => {
    const { call, registry } = await running();
    using _hold = registry.generation("a")!.hold("a slow call");
    expect(await call("plugins.holds")).toMatchObject({
      generations: [
        { pluginId: "a", state: "active", holds: [{ label: "a slow call" }] },
        { pluginId: "b", holds: [] },
      ],
    });
  });
});

describe("an operator's choice", () => {
  async function restartable() {
    const dir = tempDir(pluginFiles("demo"));
    const store = await openSqliteStore({ file: join(dir, "store.sqlite") });
    onTestFinished(() => store.close());
    return async (config = {}) => {
      const made = hostIn(dir, { config, ports: [provide(storePort, store)] });
      await made.manager.loadAll();
      return { ...made, isOn: () => offered(made.registry) === 1 };
    };
  }

  test.each([true, false])("GW-7 enabled: %s survives a restart", async (enabled) => {
    const start = await restartable();
    const config = entries({ demo: { enabled: !enabled } });
    await (await start(config)).manager.setEnabled("demo", enabled);
    expect((await start(config)).isOn()).toBe(enabled);
  });

  test("GW-7 a later edit of the entry's enabled ends it for good, and no other does", async () => {
    const start = await restartable();
    await (await start()).manager.setEnabled("demo", false);
    expect((await start(entries({ demo: { config: { a: 1 } } }))).isOn()).toBe(false);
    expect((await start(entries({ demo: { enabled: true } }))).isOn()).toBe(true);
    expect((await start()).isOn()).toBe(true);
  });

  test("API-4 it cannot overrule deny", async () => {
    const { manager, isOn } = await (await restartable())();
    await manager.setEnabled("demo", true);
    await manager.applyConfig({ plugins: { deny: ["demo"] } });
    expect(isOn()).toBe(false);
    await expect(manager.setEnabled("demo", true)).rejects.toThrow("plugins.deny lists it");
  });
});

describe("config changes", () => {
  test("LT-18 only the plugins whose entry changed are touched", async () => {
    const ids = ["changed", "off", "on", "same"];
    const files = Object.assign({}, ...ids.map((id) => pluginFiles(id, echoConfig)));
    const { manager, registry } = host(files, { config: entries({ on: { enabled: false } }) });
    await manager.loadAll();
    const same = registry.generation("same");

    const next = entries({ changed: { config: { n: 1 } }, off: { enabled: false }, same: {} });
    await manager.applyConfig(next);
    expect(ids.map((id) => offered(registry, id))).toEqual([{ n: 1 }, undefined, {}, {}]);
    expect(registry.generation("same")).toBe(same);
    expect(registry.config).toBe(next);
  });

  test("LT-18 plugins come and go with load.paths and with their directories", async () => {
    const { dir, manager, statuses } = host(
      { ...pluginFiles("a"), ...pluginFiles("b") },
      { paths: [], config: { plugins: { load: { paths: ["a"] } } } },
    );
    await manager.loadAll();
    await manager.applyConfig({ plugins: { load: { paths: ["b"] } } });
    expect(await statuses()).toEqual({ b: "active" });
    rmSync(join(dir, "b"), { recursive: true });
    await manager.applyConfig({ plugins: { load: { paths: ["."] } } });
    expect(await statuses()).toEqual({ a: "active" });
  });

  test("LT-18 a burst of changes and reloads collapses, and ends on the newest", async () => {
    const source =
      "export default (api) => { api.logger.info('ran'); api.offer(api.pluginConfig) }";
    const { manager, registry, logged } = host(pluginFiles("demo", source));
    await manager.loadAll();
    const burst = Array.from({ length: 20 }, (_, n) => [
      manager.applyConfig(entries({ demo: { enabled: n % 3 !== 0, config: { n } } })),
      manager.reload(["demo"]),
    ]);
    await Promise.all(burst.flat());
    expect(offered(registry)).toEqual({ n: 19 });
    expect(logged.filter((line) => line === "ran").length).toBeLessThan(40);
  });

  test("LT-18 invalid config leaves the old generation serving, and is reported", async () => {
    const configSchema = { properties: { n: { type: "number" } } };
    const { manager, registry } = host(pluginFiles("demo", echoConfig, { configSchema }));
    await manager.loadAll();
    await manager.applyConfig(entries({ demo: { config: { n: "x" } } }));
    expect(offered(registry)).toEqual({});
    expect(registry.status("demo")?.diagnostics).toMatchObject([{ code: "INVALID_PLUGIN_CONFIG" }]);
    await manager.applyConfig({});
    expect(registry.status("demo")?.diagnostics).toEqual([]);
  });

  test("the schema of `plugins` takes the documented fields and refuses a slip", () => {
    const schema = pluginManagerContract({ baseDir: "." }).configSchema!.plugins!;
    const hooks = { allowPromptInjection: false, timeoutMs: 600_000, timeouts: { a: 1 } };
    expect(Check(schema, { allow: ["a"], entries: { a: { hooks, config: {} } } })).toBe(true);
    expect(Check(schema, { entries: { a: { enable: true } } })).toBe(false);
    expect(Check(schema, { entries: { a: { hooks: { timeoutMs: 0 } } } })).toBe(false);
  });

  test("GW-10 sensitive values reach no log, error or status", async () => {
    const uiHints = { key: { sensitive: true }, "peers[].auth": { sensitive: true }, open: {} };
    const source = "export default (api) => { throw new Error(JSON.stringify(api.pluginConfig)); }";
    const secrets = (n: number) =>
      entries({
        demo: {
          config: { key: `hush-${n}`, peers: [{ auth: { pin: `hush${n}` } }], open: "seen" },
        },
      });
    const { manager, logged } = host(pluginFiles("demo", source, { uiHints }), {
      config: secrets(1),
    });
    await manager.loadAll();
    await manager.applyConfig(secrets(2));
    const error = await manager.reload(["demo"]).catch((it) => it);
    for (const shown of [logged, error.message, error.details, await manager.list()]) {
      expect(JSON.stringify(shown)).toContain("seen");
      expect(JSON.stringify(shown)).not.toContain("hush");
    }
  });
});

describe("blame", () => {
  test("LT-26 an error is charged by its stack, to own code before a dependency", async () => {
    const { manager, registry } = host({
      ...pluginFiles("a", offering("(inner = () => new Error()) => inner()")),
      ...pluginFiles("ab", `import fail from "dep"; ${offering("fail")}`),
      "ab/node_modules/dep/index.mjs": "export default () => new Error();",
      "ab/node_modules/dep/package.json": '{"main": "index.mjs"}',
    });
    await manager.loadAll();
    const [own, ofDependency] = [offered(registry, "a"), offered(registry, "ab")];
    expect(manager.blame(own())).toBe("a");
    expect(manager.blame(ofDependency())).toBe("ab");
    expect(manager.blame(own(ofDependency))).toBe("a");
    expect(manager.blame(new Error("wrapped", { cause: own() }))).toBe("a");
    await manager.setEnabled("a", false);
    expect(manager.blame(own())).toBe("a");
  });

  test("LT-26 what has no plugin in its stack is charged to none", async () => {
    const { dir, manager } = host(pluginFiles("a"));
    await manager.loadAll();
    const hostile = new Proxy({}, { get: () => expect.unreachable() });
    for (const thrown of [new Error(`in ${dir}/a/index.js:1:1`), "text", undefined, hostile]) {
      expect(manager.blame(thrown)).toBeUndefined();
    }
  });
});
