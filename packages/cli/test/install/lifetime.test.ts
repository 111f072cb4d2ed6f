import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../../../../test-support/files.js";
import { BIN, eventually, holdfast, serve, startNode } from "../../../../test-support/holdfast.js";
import { packageFiles, plugin, registry, tarball } from "./packages.js";

const versionsIn = (dir: string) => readdirSync(join(dir, ".holdfast/plugins/.versions"));

/** Its method reads one of the plugin's files, after the file `waitFor` has appeared. */
function notes(version: string) {
  const body = `api.registerGatewayMethod("notes.read", async ({ params }) => {
    const fs = await import("node:fs");
    while (!fs.existsSync(params.waitFor ?? ".")) await new Promise((go) => setTimeout(go, 20));
    return { text: fs.readFileSync(new URL("text.txt", import.meta.url), "utf8") };
  });`;
  return tarball({ ...plugin({ version }, body), "text.txt": version });
}

test("a running host loads, upgrades and drops a plugin, and a call keeps its files", async () => {
  const { dir } = await registry();
  const host = await serve(dir);
  const install = (file: string) => host.run("plugins", "install", file);
  expect((await install(notes("1.0.0"))).stdout).toContain(
    `On the host at ${host.url}, it is active.`,
  );

  const running = host.call("notes.read", { waitFor: join(dir, "go") });
  await eventually(async () => {
    expect(JSON.stringify(await host.call("plugins.holds"))).toContain("notes.read");
  });
  expect((await install(notes("2.0.0"))).stdout).toContain("It replaces 1.0.0");
  await install(notes("3.0.0"));
  expect(await host.call("notes.read")).toEqual({ text: "3.0.0" });
  writeFiles(dir, { go: "" });
  expect(await running).toEqual({ text: "1.0.0" });

  const third = realpathSync(join(dir, ".holdfast/plugins/notes"));
  expect(await install(tarball(plugin({}, 'throw new Error("Boom.");')))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/the earlier one stays.*Boom/),
  });
  expect(realpathSync(join(dir, ".holdfast/plugins/notes"))).toBe(third);
  expect(await host.call("notes.read")).toEqual({ text: "3.0.0" });

  expect(await host.run("plugins", "uninstall", "notes")).toMatchObject({ code: 0 });
  expect(await host.request("notes.read")).toMatchObject({ ok: false });
  expect(versionsIn(dir)).toEqual([]);
  expect((await host.run("plugins", "uninstall", "notes")).stderr).toContain('No plugin "notes"');
});

test("a plugin that lacks a setting is installed, and the command says what to do", async () => {
  const { dir } = await registry();
  const file = tarball(plugin({}, "", { configSchema: { type: "object", required: ["apiKey"] } }));
  const alone = await holdfast(dir, "plugins", "install", file);
  expect(alone.stdout).toContain("It needs these under plugins.entries.notes.config: apiKey.");

  const host = await serve(dir);
  expect(await host.run("plugins", "install", file)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/apiKey[^]*holdfast plugins reload notes/),
  });
});

test("a failed, cancelled or killed install leaves the earlier version, and no litter", async () => {
  const { dir, requests } = await registry();
  const install = (spec: string) => holdfast(dir, "plugins", "install", spec);
  const noPlugin = await install(tarball(packageFiles("other", { dependencies: { a: "1" } })));
  expect([noPlugin.code, noPlugin.stderr]).toEqual([
    1,
    expect.stringContaining("not a usable plugin"),
  ]);
  expect([requests, existsSync(join(dir, ".holdfast"))]).toEqual([[], false]);

  await install(notes("1.0.0"));
  const [first] = versionsIn(dir);
  writeFiles(dir, { "page.tgz": "<html>Not found</html>" });
  expect((await install("page.tgz")).stderr).toContain("cannot be unpacked");
  expect((await install(tarball(plugin({ dependencies: { gone: "1" } })))).stderr).toContain("404");

  for (const signal of ["SIGINT", "SIGKILL"] as const) {
    expect(versionsIn(dir)).toEqual([first]);
    requests.length = 0;
    const slow = tarball(plugin({ dependencies: { slow: "1" } }));
    const { child, ended } = startNode(dir, [BIN, "plugins", "install", slow]);
    await eventually(() => expect(requests).toContain("/slow"));
    child.kill(signal);
    expect((await ended).code).not.toBe(0);
    expect(realpathSync(join(dir, ".holdfast/plugins/notes"))).toContain(first);
  }
  await holdfast(dir, "plugins", "uninstall", "notes");
  expect(versionsIn(dir)).toEqual([]);
});
