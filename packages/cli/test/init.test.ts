import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { holdfast } from "../../../test-support/holdfast.js";
import { namesFor } from "../src/init/names.js";
import { packageSupply } from "../src/init/packages.js";

/** With npm's own settings and cache, and the Node that runs this test. */
function shell(cwd, line) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_config_(local_)?prefix$/.test(name),
  );
  const PATH = dirname(process.execPath) + delimiter + process.env.PATH;
  const quiet = { npm_config_prefer_offline: "true", npm_config_audit: "false" };
  const env = { ...Object.fromEntries(inherited), ...quiet, PATH };
  return promisify(execFile)("sh", ["-ec", line], { cwd, env });
}

test("what init prints leads to a plugin that passes its test, its types and check", async () => {
  const dir = tempDir();
  const { stdout } = await holdfast(dir, "init", "Ada's Plugin");
  const plugin = join(dir, "Ada's Plugin");

  expect((await shell(dir, stdout.split("Next:")[1])).stdout).toMatch(/pass 2\n.*fail 0/);
  await shell(plugin, "npm run typecheck && npm run check");

  const source = join(plugin, "src/index.ts");
  const leaking = readFileSync(source, "utf8").replace(
    "api.registerTool",
    "setInterval(() => {}, 50); $&",
  );
  writeFileSync(source, leaking);
  await expect(shell(plugin, "npm test")).rejects.toMatchObject({
    stdout: expect.stringMatching(/src\/index\.ts:12:\d+: an interval of 50 ms was left behind/),
  });
}, 240_000);

test("init overwrites nothing, and writes nothing if a file is in the way", async () => {
  const dir = tempDir({ "taken/package.json": "mine", "fresh/README.md": "mine", "odd/test": "" });

  const refused = await holdfast(dir, "init", "taken");
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("has package.json") });
  expect(readdirSync(join(dir, "taken"))).toEqual(["package.json"]);

  const made = await holdfast(join(dir, "fresh"), "init", "--json");
  const next = ["npm install", "npm test"];
  expect(JSON.parse(made.stdout)).toMatchObject({ id: "fresh", kept: ["README.md"], next });
  expect(readFileSync(join(dir, "fresh/README.md"), "utf8")).toBe("mine");

  expect((await holdfast(dir, "init", "odd")).stderr).toContain("cannot be written");
  expect(readdirSync(join(dir, "odd"))).not.toContain("holdfast.plugin.json");
});

test.each([
  ["My First Plugin", "my-first-plugin", "my_first_plugin_greet"],
  ["WeatherBot", "weather-bot", "weather_bot_greet"],
  [" Café (copy) ", "cafe-copy", "cafe_copy_greet"],
  ["2fa", "2fa", "plugin_2fa_greet"],
])("the folder %j gives the id %s", (folder, id, tool) => {
  expect(namesFor(folder, undefined)).toEqual({ id, tool });
});

test("a folder that gives no id asks for --id, which is checked", () => {
  expect(() => namesFor("天気", undefined)).toThrow(/Give --id/);
  expect(namesFor("天気", "weather").id).toBe("weather");
  expect(() => namesFor("a", 'b"c')).toThrow(/cannot be the id/);
});

test("an installed command supplies its tarballs, with all that they need", () => {
  const needs = { "agent-hooks": [], cli: [], "registry-core": [], testing: ["@holdfast/host"] };
  const index = Object.entries({ ...needs, host: [], other: [] }).map(([name, it]) => [
    `@holdfast/${name}`,
    { file: `${name}.tgz`, needs: it },
  ]);
  const root = tempDir({ "tarballs/index.json": JSON.stringify(Object.fromEntries(index)) });

  const { dependencies, copies } = packageSupply(pathToFileURL(join(root, "packages/cli/dist/")));

  expect(dependencies["@holdfast/host"]).toBe("file:vendor/host.tgz");
  expect(dependencies).not.toHaveProperty("@holdfast/other");
  expect(copies["vendor/host.tgz"]).toBe(join(root, "tarballs/host.tgz"));
});
