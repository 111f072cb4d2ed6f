import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { Check } from "typebox/schema";
import { describe, expect, test } from "vitest";
import { tempDir, writeFiles } from "../../../test-support/files.js";
import { isPlainlyValid } from "../src/config/plainly-valid.js";
import { pluginAt, readJson5File } from "../src/index.js";
import { demo, host, manifest, offered, offering, pluginFiles } from "./support.js";

const MANIFEST = "holdfast.plugin.json";
const index = { "index.js": offering("1") };

describe("readJson5File", () => {
  const read = (content: string | Uint8Array, maxBytes = 100) =>
    readJson5File(join(tempDir({ "a.json5": content }), "a.json5"), { maxBytes });

  test("a BOM, CRLF, comments and trailing commas change nothing", async () => {
    expect(await read("\uFEFF{\r\n  // note\r\n  é: ['ü',],\r\n}\r\n")).toEqual({ é: ["ü"] });
  });

  test("a syntax error names file, line and column", async () => {
    await expect(read("{\r\n  a: 1\r\n  b: 2 }")).rejects.toThrow(/a\.json5:3:3: .*missing comma/);
  });

  test("a file that is too large, not UTF-8, missing or a directory is named as such", async () => {
    await expect(read("[1, 2]", 5)).rejects.toMatchObject({ code: "FILE_TOO_LARGE" });
    await expect(read(Buffer.from("\uFEFF{}", "utf16le"))).rejects.toThrow("Save it as UTF-8");
    const dir = tempDir();
    await expect(readJson5File(dir, { maxBytes: 9 })).rejects.toThrow("not a file");
    await expect(readJson5File(join(dir, "x"), { maxBytes: 9 })).rejects.toMatchObject({
      code: "FILE_NOT_FOUND",
    });
  });
});

describe("the manifest", () => {
  test("API-1 it is JSON5, in any letter case, and unknown keys are ignored", async () => {
    const { manager, statuses } = host({
      "a/Holdfast.Plugin.json": "\uFEFF{ id: ' demo ', /* c */ configSchema: {}, future: 1, }",
      "a/index.js": offering("1"),
    });
    await manager.loadAll();
    expect(await statuses()).toEqual({ demo: "active" });
  });

  test("API-1 it may have 256 KiB and no more", async () => {
    const plugin = demo({ ...index, [MANIFEST]: manifest().padEnd(256 * 1024) });
    expect(await plugin.value()).toBe(1);
    writeFiles(plugin.dir, { [MANIFEST]: manifest().padEnd(256 * 1024 + 1) });
    expect((await plugin.failure()).code).toBe("FILE_TOO_LARGE");
  });

  test.each([
    ["id", { id: undefined }],
    ["id", { id: "  " }],
    ["id", { id: 7 }],
    ["id", { id: "node-mcp" }],
    ["configSchema", { configSchema: undefined }],
    ["configSchema", { configSchema: [] }],
    ["configSchema.properties.a.type", { configSchema: { properties: { a: { type: "int" } } } }],
    ["dashboard", { dashboard: [] }],
    ["dashboard.actionVerbs.0.method", { dashboard: { actionVerbs: [{ id: "a" }] } }],
    ["reload", { reload: "Handover" }],
    ["contracts.tools", { contracts: { tools: "one" } }],
  ])("API-1 a bad %s keeps the plugin from loading: %j", async (field, fields) => {
    const plugin = demo({ ...index, [MANIFEST]: manifest(fields) });
    const error = await plugin.failure();
    expect(error).toMatchObject({ code: "INVALID_MANIFEST", field });
    expect(error.message).toContain(`${join(plugin.dir, MANIFEST)}: ${field} is `);
    expect(error.message).toContain("Make it ");
  });

  test("every bad field is in the one message, and a key in the wrong case is named", async () => {
    const plugin = demo({ ...index, [MANIFEST]: '{ id: "demo", configschema: {}, entry: 1 }' });
    expect((await plugin.failure()).message).toMatch(/"configschema" as "configSchema".*entry/);
  });

  test("a bad descriptive field is dropped with a warning", async () => {
    const plugin = demo({ ...index, [MANIFEST]: manifest({ name: 5, cliCommands: [{}] }) });
    const status = await plugin.load();
    expect(status.status).toBe("active");
    expect(status.diagnostics.map(({ field }) => field)).toEqual(["name", "cliCommands.0.name"]);
    expect(status.manifest).not.toHaveProperty("cliCommands");
  });

  test("deep nesting is refused", async () => {
    const deep = `{id: "demo", configSchema: ${"{items:".repeat(20_000)}{}${"}".repeat(20_001)}`;
    const { message } = await demo({ ...index, [MANIFEST]: deep }).failure();
    expect(message).toContain("nested deeper than 64");
  });

  test("a broken plugin is listed as failed, and the others serve", async () => {
    const { manager, statuses } = host(
      {
        ...pluginFiles("good"),
        ...pluginFiles("syntax", "export default ("),
        ...pluginFiles("guard", "", { configSchema: 1, contracts: { trustedToolPolicies: ["p"] } }),
        [`torn/${MANIFEST}`]: "{ id: 'x'",
      },
      { paths: [".", "no such place"] },
    );
    await manager.loadAll();
    expect(await statuses()).toEqual({
      good: "active",
      guard: "failed",
      syntax: "failed",
      torn: "failed",
      "no such place": "failed",
    });
    for (const { id, diagnostics } of (await manager.list()).plugins) {
      expect(diagnostics).toHaveLength(id === "good" ? 0 : 1);
    }
  });

  test("WF-59 a failed plugin's status keeps the policies that it declares", async () => {
    const contracts = { trustedToolPolicies: ["p"] };
    const { manager, registry } = host(pluginFiles("guard", "", { configSchema: 1, contracts }));
    await manager.loadAll();
    expect(registry.status("guard")).toMatchObject({ status: "failed", manifest: { contracts } });
  });
});

describe("the entry", () => {
  const withEntry = (entry: string, files: Record<string, string>) =>
    demo({ [MANIFEST]: manifest({ entry }), ...files });

  test("API-2 the declared entry wins over built code", async () => {
    const files = { "src/a.ts": offering("'source'"), "dist/a.js": offering("'built'") };
    expect(await withEntry("src\\a.ts", files).value()).toBe("source");
  });

  test.each(["dist/a.js", "dist/src/a.mjs", "src/a.js"])(
    "API-2 %s stands in for a missing src/a.ts",
    async (built) => {
      expect(await withEntry("./src/a.ts", { [built]: offering("1") }).value()).toBe(1);
    },
  );

  test("API-2 an entry that is missing or outside the plugin is refused", async () => {
    expect((await withEntry("a.ts", index).failure()).message).toContain('"a.ts", which does not');
    expect((await demo({}).failure()).message).toContain("no entry is declared");
    const outside = join(tempDir(index), "index.js");
    expect((await withEntry(outside, {}).failure()).message).toContain("outside");
    const linked = withEntry("link.js", {});
    symlinkSync(outside, join(linked.dir, "link.js"));
    expect((await linked.failure()).message).toContain("outside");
  });

  test.each([
    "export default function (api) { api.offer(1); }",
    "export default { id: 'demo', n: 1, register(api) { api.offer(this.n); } };",
    "export function register(api) { api.offer(1); }",
    "module.exports = (api) => api.offer(1);",
    "exports.__esModule = true; exports.default = { register: (api) => api.offer(1) };",
  ])("API-3 this is a plugin: %s", async (source) => {
    expect(await demo({ "index.js": source }).value()).toBe(1);
  });

  test("API-3 another id, or no register, fails the load", async () => {
    const other = demo({ "index.js": "export default { id: 'other', register() {} };" });
    expect((await other.failure()).message).toMatch(/index.js has the id "other".* has "demo"/);
    const none = demo({ "index.js": "export default { activate() {} };" });
    expect((await none.failure()).message).toContain("does not export a plugin");
  });

  test("API-7 an async register fails the load, and `uses` is checked", async () => {
    const late = demo({ "index.js": "export default async () => {};" });
    expect((await late.failure()).code).toBe("ASYNC_REGISTER");
    const needy = demo({ "index.js": "export default { uses: [{ name: 'tts' }], register() {} }" });
    expect((await needy.failure()).code).toBe("CONTRACT_MISSING");
  });

  test("pluginAt takes the entry's path too, and describes the plugin to its api", async () => {
    const { dir, registry } = demo({
      "index.js": offering("[api.source, api.rootDir, api.version]"),
      "package.json": '{"version": "2.0.0"}',
    });
    await registry.load(await pluginAt(join(dir, "index.js")));
    expect(offered(registry)).toEqual([join(dir, "index.js"), dir, "2.0.0"]);
  });
});

describe("the plugin's config", () => {
  const configSchema = {
    type: "object",
    additionalProperties: false,
    $defs: { peer: { type: "object", properties: { tls: { default: true } } } },
    properties: {
      port: { type: "integer", default: 80 },
      retry: { type: "object", default: {}, properties: { times: { default: 3 } } },
      peers: { type: "array", items: { $ref: "#/$defs/peer" } },
    },
  };
  const configured = (config?: Record<string, unknown>, schema: object = configSchema) =>
    demo(
      { [MANIFEST]: manifest({ configSchema: schema }), "index.js": offering("api.pluginConfig") },
      { config },
    );

  test("API-6 defaults are filled in at every level, in a copy", async () => {
    expect(await configured().value()).toEqual({ port: 80, retry: { times: 3 } });
    const config = { port: 0, peers: [{}, { tls: false }] };
    expect(await configured(config).value()).toEqual({
      port: 0,
      retry: { times: 3 },
      peers: [{ tls: true }, { tls: false }],
    });
    expect(config).toEqual({ port: 0, peers: [{}, { tls: false }] });
  });

  test("API-6 invalid config fails the load before any plugin code runs", async () => {
    const plugin = configured({ port: "80", prot: 1 });
    writeFiles(plugin.dir, { "index.js": "throw new Error('It ran.');" });
    const { code, message } = await plugin.failure();
    expect(code).toBe("INVALID_PLUGIN_CONFIG");
    expect(message).toContain("plugins.entries.demo.config.port must be integer");
    expect(message).toContain("plugins.entries.demo.config.prot is not a known field");
    expect(message).toContain(MANIFEST);
  });

  test("API-6 a required field is missed even with no config at all", async () => {
    const { message } = await configured(undefined, { required: ["key"] }).failure();
    expect(message).toContain("config.key is required");
  });

  test("API-6 a default that breaks its own schema is refused", async () => {
    const schema = { properties: { port: { type: "integer", default: "80" } } };
    expect((await configured(undefined, schema).failure()).message).toContain("must be integer");
  });

  test("API-6 the quick check passes nothing that the validator refuses", () => {
    const key = fc.constantFrom("a", "b");
    const scalar = fc.constantFrom(0, 1, 1.5, "1", "", " \n", "\u0301", true, null);
    const { schema, value } = fc.letrec((tie) => ({
      value: fc.oneof({ maxDepth: 2 }, scalar, fc.array(scalar), fc.dictionary(key, tie("value"))),
      schema: fc.oneof(
        { maxDepth: 2 },
        fc.boolean(),
        fc
          .array(
            fc.oneof(
              fc.record({
                type: fc.constantFrom("object", "integer", "number", "string", "boolean", "array"),
              }),
              fc.record({ enum: fc.array(scalar) }),
              fc.record({ minimum: fc.nat(2) }),
              fc.record({ maximum: fc.nat(2) }),
              fc.record({ minLength: fc.nat(2) }),
              fc.record({ pattern: fc.constantFrom("\\S", "^a") }),
              fc.record({ items: fc.oneof(tie("schema"), fc.array(tie("schema"))) }),
              fc.record({ properties: fc.dictionary(key, tie("schema")) }),
              fc.record({ additionalProperties: tie("schema") }),
            ),
            { minLength: 1, maxLength: 2 },
          )
          .map((keywords) => Object.assign({}, ...keywords)),
      ),
    }));
    const passed = fc
      .sample(fc.tuple(schema, value), { seed: 1, numRuns: 5000 })
      .filter(([it, config]) => it !== true && isPlainlyValid(it, config));
    expect(passed.length).toBeGreaterThan(50);
    expect(passed.filter(([it, config]) => !Check(it as object, config))).toEqual([]);
  });

  test("API-6 the quick check passes a name, and not an empty one", () => {
    const names = { type: "array", items: { type: "string", minLength: 1 } };
    expect(isPlainlyValid(names, ["a"])).toBe(true);
    expect(isPlainlyValid(names, ["a", ""])).toBe(false);
  });

  test("API-6 a schema that cannot be compiled is blamed on the manifest", async () => {
    const schema = { properties: { a: { pattern: "(" } } };
    expect(await configured({ a: "" }, schema).failure()).toMatchObject({ field: "configSchema" });
  });

  test("API-6 a schema whose defaults refer to itself ends", async () => {
    const schema = { properties: { next: { $ref: "#", default: {} } } };
    expect(await configured(undefined, schema).value()).toHaveProperty("next.next");
  });
});
