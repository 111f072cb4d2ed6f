// What an operator does: install the command, and serve with it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { root, workspacePackages } from "../workspace.mjs";
import { codeBlocks } from "./examples.mjs";
import { emptyProject, installPacked, repositoryOfHead, run, userEnv } from "./projects.mjs";

const SERVE_TIMEOUT_MS = 5 * 60_000;

export async function checkCommandTarball(dir, tarball) {
  const prefix = join(dir, "global");
  await run(emptyProject(dir), "npm", "install", "--global", "--prefix", prefix, tarball);
  const bin = join(prefix, "bin/holdfast");
  await checkServing(dir, bin);

  // The author's commands need files that serving does not.
  await run(dir, bin, "init", "scaffold");
  await run(join(dir, "scaffold"), "npm", "install", "--ignore-scripts");
  await run(join(dir, "scaffold"), "npm", "test");
  await run(dir, bin, "check", "scaffold");
}

export async function checkCliPackage(dir) {
  await installPacked(emptyProject(dir), "cli", "--ignore-scripts");
  await checkServing(dir, join(dir, "node_modules/.bin/holdfast"));
}

export async function checkGitInstall(dir) {
  const repository = await repositoryOfHead(join(dir, "repository"));
  const project = emptyProject(join(dir, "project"));
  await run(project, "npm", "install", `git+${pathToFileURL(repository).href}`);
  await checkServing(project, join(project, "node_modules/.bin/holdfast"));
}

/** Serves the plugin of the gateway's README, and uses the host as a client would. */
async function checkServing(dir, bin) {
  const plugin = join(dir, "clock");
  mkdirSync(plugin);
  writeFileSync(join(plugin, "index.ts"), codeBlocks(join(root, "packages/gateway"))[0]);
  writeFileSync(
    join(plugin, "holdfast.plugin.json"),
    '{ "id": "clock", "configSchema": { "type": "object" } }',
  );

  const host = spawn(bin, ["serve", "--json", "--port=0", "--data=data", "--plugin=clock"], {
    cwd: dir,
    env: { ...userEnv, HOME: dir },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: SERVE_TIMEOUT_MS,
  });
  let log = "";
  host.stderr.on("data", (text) => (log += text));
  const ended = once(host, "close");
  try {
    const url = await announcedUrl(host);
    assert(url, "`holdfast serve` ended without a URL.");
    const holdfast = async (...args) =>
      JSON.parse(await run(dir, bin, ...args, "--data=data", "--json"));

    await checkDashboard(url);
    await checkPlugins(holdfast);
    await checkUpload(holdfast, dir);
  } catch (error) {
    throw new Error(`${error.message}\nThe host's log:\n${log}`, { cause: error });
  } finally {
    host.kill();
    await ended;
  }
  assert.equal(host.exitCode, 0, `The host did not stop cleanly:\n${log}`);
}

async function announcedUrl(host) {
  for await (const line of createInterface(host.stdout)) {
    if (!line.includes('"url"')) continue;
    setImmediate(() => host.stdout.resume());
    return JSON.parse(line).url;
  }
  return undefined;
}

async function fetchOk(url) {
  const response = await fetch(url, { headers: { accept: "text/html,*/*" } });
  assert.equal(response.status, 200, `${url} answered ${response.status}.`);
  return response;
}

async function checkDashboard(url) {
  const page = await fetchOk(url);
  const source = /<script[^>]* src="([^"]+)"/.exec(await page.text())?.[1];
  assert(source, "The dashboard's page has no script.");
  const script = await fetchOk(new URL(source, page.url));
  assert.match(script.headers.get("content-type"), /javascript/);
  await script.arrayBuffer();
}

async function checkPlugins(holdfast) {
  assert.equal(typeof (await holdfast("call", "clock.now")), "number");
  const bundled = workspacePackages(root, "plugins").map(
    ({ dir }) => JSON.parse(readFileSync(join(dir, "holdfast.plugin.json"), "utf8")).id,
  );
  const before = await holdfast("plugins", "list");
  for (const { id } of before.plugins.filter(({ status }) => status !== "active")) {
    await holdfast("plugins", "enable", id);
  }
  const { plugins } = await holdfast("plugins", "list");
  const active = plugins.filter(({ status }) => status === "active").map(({ id }) => id);
  assert.deepEqual(new Set(active), new Set([...bundled, "clock"]), JSON.stringify(plugins));
}

async function checkUpload(holdfast, dir) {
  cpSync(join(root, "docs/dashboard.png"), join(dir, "picture.png"));
  const { files } = await holdfast("files", "upload", "picture.png");
  const resized = await fetchOk(`${files[0].url}?width=64`);
  const widthInPngHeader = Buffer.from(await resized.arrayBuffer()).readUInt32BE(16);
  assert.equal(widthInPngHeader, 64);
}
