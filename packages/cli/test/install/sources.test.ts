import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesWith, tempDir } from "../../../../test-support/files.js";
import { holdfast } from "../../../../test-support/holdfast.js";
import { sourceOf, withoutCredentials } from "../../src/install/spec.js";
import { packageFiles, plugin, registry, repository, tarball } from "./packages.js";

const install = (dir: string, ...args: string[]) => holdfast(dir, "plugins", "install", ...args);
const installed = (dir: string, file = "") => join(dir, ".holdfast/plugins/notes", file);

/** Every script that npm might run, each leaving a file in `marks`. */
function scriptsOf(marks: string, owner: string) {
  const names = ["preinstall", "install", "postinstall", "prepare", "prepack", "postpack"];
  return {
    scripts: Object.fromEntries(names.map((it) => [it, `touch "${marks}/${owner}.${it}"`])),
  };
}

test("an npm name comes with its dependencies, but not with what the host supplies", async () => {
  const supplied = { openclaw: "*", "@holdfast/registry-core": "^0.1.0" };
  const wanted = plugin({
    dependencies: { helper: "1", "@holdfast/tts": "^0.1.0" },
    peerDependencies: supplied,
    devDependencies: { vitest: "4" },
  });
  const locked = { "node_modules/openclaw": { version: "2026.9.6", peer: true } };
  wanted["npm-shrinkwrap.json"] = JSON.stringify({
    lockfileVersion: 3,
    packages: { "": { peerDependencies: supplied }, ...locked },
  });
  const helper = packageFiles("helper", {
    dependencies: { openclaw: "^2026.1.0" },
    peerDependencies: { "@holdfast/gateway": "^0.1.0" },
  });
  const { dir, requests } = await registry(wanted, plugin({ version: "2.0.0" }), helper);

  const result = await install(dir, "notes-plugin@1.0.0");
  expect(result).toMatchObject({ code: 0, stderr: "" });
  expect(result.stdout).toContain("Installed notes 1.0.0 from notes-plugin@1.0.0.");
  expect(requests.filter((it) => !/^\/(notes-plugin|helper)/.test(it))).toEqual([]);
  expect(readdirSync(installed(dir, "node_modules"))).toEqual([".package-lock.json", "helper"]);
  expect(readdirSync(installed(dir, "node_modules/helper"))).not.toContain("node_modules");
  expect(readFileSync(installed(dir, "package.json"), "utf8")).toBe(wanted["package.json"]);
});

test("no script of a git plugin or its dependencies runs, unless that is allowed", async () => {
  const marks = tempDir();
  const { dir } = await registry(packageFiles("helper", scriptsOf(marks, "helper")));
  const spec = repository({
    ...plugin({ ...scriptsOf(marks, "own"), dependencies: { helper: "1", near: "file:near" } }),
    "near/package.json": packageFiles("near", scriptsOf(marks, "near"))["package.json"]!,
    ".npmrc": "ignore-scripts=false",
  });

  const { stdout, stderr } = await install(dir, `${spec}#v1`);
  expect(stdout + stderr).toMatch(/Scripts were not run: .*prepare.*helper[^]*--allow-scripts/);
  expect(readdirSync(marks)).toEqual([]);
  expect(existsSync(installed(dir, ".git"))).toBe(false);

  expect(await install(dir, spec, "--allow-scripts")).toMatchObject({ code: 0, stderr: "" });
  expect(readdirSync(marks)).toEqual(expect.arrayContaining(["own.prepare", "helper.postinstall"]));
});

test("a git dependency that npm would build is refused before any script runs", async () => {
  const marks = tempDir();
  const { dir } = await registry();
  const deep = repository(packageFiles("deep", scriptsOf(marks, "deep")));
  const spec = tarball(plugin({ ...scriptsOf(marks, "own"), dependencies: { deep } }));

  const { code, stderr } = await install(dir, spec);
  expect(readdirSync(marks)).toEqual([]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("add --allow-scripts")]);
  expect(existsSync(join(dir, ".holdfast"))).toBe(false);
});

test("a URL's credentials are neither printed nor stored", async () => {
  const { dir, url } = await registry(plugin());
  const base = url.replace("//", "//me:s3cret-word@");
  const results = [
    await install(dir, `${base}/notes-plugin-1.0.0.tgz?key=s3cret-key`),
    await install(dir, `${base}/missing.tgz?key=s3cret-key`, "--json"),
    await install(dir, `git+${base}/missing.git`),
  ];
  expect(results.map(({ code }) => code)).toEqual([0, 1, 1]);
  expect(JSON.stringify(results)).not.toContain("s3cret");
  expect(filesWith(dir, "s3cret")).toEqual([]);
});

test.each([
  ["@acme/notes@^1.2 || 2", { kind: "npm" }],
  [" notes@next ", { kind: "npm", spec: "notes@next" }],
  ["github:acme/notes#v1", { url: "https://github.com/acme/notes", ref: "v1" }],
  ["git@example.test:acme/notes.git", { url: "git@example.test:acme/notes.git" }],
  ["git+ssh://git@example.test:acme/notes", { url: "git@example.test:acme/notes" }],
  ["git+ssh://git@example.test:22/notes", { url: "ssh://git@example.test:22/notes" }],
])("reads the spec %j", (spec, source) => {
  expect(sourceOf(spec)).toMatchObject(source);
});

test.each(["--registry=x", "a; touch b", "$(touch b)", "", "no.tgz", "git+file:///a#--force", "."])(
  "refuses the spec %j",
  (spec) => {
    expect(() => sourceOf(spec)).toThrow(expect.objectContaining({ code: "INVALID_REQUEST" }));
  },
);

test.each([
  ["git+https://token123@example.test/a.git", "git+https://example.test/a.git"],
  ["https://me:p@ss@example.test/a.tgz", "https://example.test/a.tgz"],
  ["https://example.test/@acme/a/-/a.tgz", "https://example.test/@acme/a/-/a.tgz"],
  ["https://me:word@example.test/@acme/a.tgz", "https://example.test/@acme/a.tgz"],
])("shows %s as %s", (spec, shown) => {
  expect(withoutCredentials(spec, spec)).toBe(shown);
});
