import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { configFile, holdfast, pluginFiles, serve } from "../../../test-support/holdfast.js";
import { takenPort } from "../../../test-support/ports.js";

/** The one line that `serve` fails with. */
async function refusal(dir, ...args) {
  const { code, stdout, stderr } = await holdfast(dir, "serve", "--port", "0", ...args);
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr.trimEnd().split("\n")).toHaveLength(1);
  return stderr;
}

test.each([
  ["{\n  gateway: { port: 1 2 },\n}", /holdfast\.config\.json5:2:22: .* Look for/],
  ['{ gateway: { port: "high" } }', /holdfast\.config\.json5: gateway\.port must be integer/],
  ["{ plugins: { load: { path: [] } } }", /plugins\.load\.path is not a known field/],
  ["{ Plugins: {} }", /"Plugins" is not a known key\. Write it as "plugins"/],
  ["[]", /holdfast\.config\.json5: it is not an object/],
])("the config %j is refused by file and place", async (config, message) => {
  expect(await refusal(tempDir({ "holdfast.config.json5": config }))).toMatch(message);
});

test("a config that was asked for and is missing is named", async () => {
  expect(await refusal(tempDir(), "--config", "gone.json5")).toMatch(/gone\.json5 does not exist/);
});

test("a taken port is named", async () => {
  const port = await takenPort();
  expect(await refusal(tempDir(), "--port", `${port}`)).toMatch(
    new RegExp(`${port}.*(in use|taken)`),
  );
});

test("an unwritable data directory is named", async () => {
  // Below a file, since root may write to any directory.
  const message = await refusal(tempDir({ file: "" }), "--data", "file/data");
  expect(message).toMatch(/data directory .*file\/data is not writable.*--data/);
});

test("a store from a newer version is named", async () => {
  const dir = tempDir();
  await (await serve(dir)).stop();
  const database = new DatabaseSync(join(dir, ".holdfast", "store.sqlite"));
  database.exec("PRAGMA user_version = 999");
  database.close();

  expect(await refusal(dir)).toMatch(/store\.sqlite.*newer/);
});

test("each broken plugin gets one message, and the others serve", async () => {
  const portSchema = { type: "object", properties: { port: { type: "integer" } } };
  const dir = tempDir({
    ...configFile({ "bad-config": { config: { port: "high" } } }),
    ...pluginFiles("bad-config", "", { configSchema: portSchema }),
    ...pluginFiles("bad-manifest", ""),
    "plugins/bad-manifest/holdfast.plugin.json": '{\n "id" "x" }',
    ...pluginFiles("bad-syntax", "const = 1;"),
    ...pluginFiles("fine", 'api.registerGatewayMethod("fine.get", () => "ok");'),
    ...pluginFiles("needs-more", "api.registerMemoryCapability({});"),
  });
  const host = await serve(dir);

  const { plugins } = await host.call("plugins.list");
  const failed = plugins.filter(({ status }) => status === "failed");
  const told = (pattern) => [
    { message: expect.stringMatching(pattern), remedy: expect.any(String) },
  ];
  expect(failed.map(({ diagnostics }) => diagnostics)).toMatchObject([
    told(/bad-config\.config\.port must be integer/),
    told(/holdfast\.plugin\.json:2:7/),
    told(/index\.ts:2:7/),
    told(/index\.ts:2:.*registerMemoryCapability/),
  ]);
  expect(await host.call("fine.get")).toBe("ok");
});

test("a config and a manifest with a BOM, CRLF, comments and trailing commas just work", async () => {
  const saved = (...lines) => `\uFEFF${["// a comment", ...lines].join("\r\n")}\r\n`;
  const dir = tempDir({
    "mes réglages.json5": saved("{", '  plugins: { load: { paths: ["dossier été",], }, },', "}"),
    "dossier été/holdfast.plugin.json": saved(
      '{ "id": "x", "entry": "à.ts", "configSchema": {}, }',
    ),
    "dossier été/à.ts": saved(
      'export default (api) => api.registerGatewayMethod("x.get", () => 1)',
    ),
  });
  const host = await serve(dir, "--config", "mes réglages.json5", "--data", "données à part");

  expect(await host.call("x.get")).toBe(1);
});

test.each([
  [["call"], "USAGE"],
  [["plugins"], "USAGE"],
  [["serve", "--port", "high"], "USAGE"],
  [["serve", "--config", "gone.json5"], "FILE_NOT_FOUND"],
])("%j with --json fails with one line of JSON", async (args, code) => {
  const { code: exitCode, stdout } = await holdfast(tempDir(), ...args, "--json");

  expect(exitCode).toBe(1);
  expect(JSON.parse(stdout.split("\n")[0])).toMatchObject({ ok: false, error: { code } });
});
