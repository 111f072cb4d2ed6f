import { join } from "node:path";
import { systemClock } from "@holdfast/registry-core";
import { afterAll, beforeEach, expect, test } from "vitest";
import { tempDir, writeFiles } from "../../../test-support/files.js";
import { eventually, pluginFiles } from "../../../test-support/holdfast.js";
import { type Postgres, query, startPostgres } from "../../../test-support/postgres.js";
import { startRelay } from "../../../test-support/relay.js";
import { type Replica, startDeployment } from "../../../test-support/replicas.js";

const pluginId = "greeter";
const properties = { word: { type: "string" }, key: { type: "string", writeOnly: true } };
const RELOAD = { plugins: [{ pluginId }] };

function greeter(edition: string, more = "") {
  const body = `${more}
    const { word = "hello", key = "" } = api.pluginConfig;
    api.logger.info("greeter loaded");
    api.registerGatewayMethod("greet", () => ["${edition}", word, key.toUpperCase()].join(" ").trim());
    api.registerInstanceType({
      id: "mailer",
      methods: ["token"],
      configSchemaVersion: 1,
      configSchema: { type: "object", properties: { token: { type: "string", "x-sensitive": true } } },
      createInstance: async ({ services }) => {
        const { token } = (await services.readSecrets()).value;
        return { token: () => token.toUpperCase() };
      },
    });
    api.registerGatewayMethod("mailer.token", () => api.instances.call("office", "token"));`;
  return pluginFiles(pluginId, body, { configSchema: { type: "object", properties } });
}

let postgres: Postgres;
beforeEach(async (context) => void (postgres ??= await startPostgres(context)));
afterAll(() => postgres?.stop());

const deploy = (context) => startDeployment(context, { postgres, files: greeter("v1") });
const greetings = (hosts: Replica[]) =>
  Promise.all(hosts.map((host) => host.call("greet").catch(() => "off")));
const loads = (host: Replica) => host.logs.filter((it) => it.includes("greeter loaded")).length;

async function save(host: Replica, value: object) {
  const { version } = await host.call("plugins.settings.get", { pluginId });
  return host.call("plugins.settings.save", { pluginId, version, value });
}

test("LD-5 a choice is in effect on every replica when its call answers, with one load each", async (context) => {
  const deployment = await deploy(context);
  const hosts = await deployment.hosts(3);
  const off = await hosts[0].call("plugins.setEnabled", { pluginId, enabled: false });
  expect(off.replicas).toMatchObject(hosts.map(() => ({ result: { status: "disabled" } })));
  expect(await greetings(hosts)).toEqual(["off", "off", "off"]);
  const late = await deployment.host();
  expect(loads(late)).toBe(0);

  await hosts[1].call("plugins.setEnabled", { pluginId, enabled: true });
  expect(await greetings([...hosts, late])).toEqual(Array(4).fill("v1 hello"));
  expect(hosts.map(loads)).toEqual([2, 2, 2]);
});

test("LD-5 saved settings and their secrets reach every replica, and so does a reset", async (context) => {
  const deployment = await deploy(context);
  const hosts = await deployment.hosts(2);
  const { version } = await save(hosts[0], { word: "ahoy", key: "sealed-secret" });
  hosts.push(await deployment.host());
  expect(await greetings(hosts)).toEqual(Array(3).fill("v1 ahoy SEALED-SECRET"));
  expect(hosts.map(loads)).toEqual([2, 2, 1]);
  expect(hosts[1].registry.secrets.redact("sealed-secret")).toBe("[redacted]");
  const stored = await query(deployment.url, "SELECT value FROM holdfast.records");
  expect(JSON.stringify(stored)).not.toContain("sealed-secret");

  await hosts[1].call("plugins.settings.reset", { pluginId, version });
  expect(await greetings(hosts)).toEqual(Array(3).fill("v1 hello"));
});

test("LD-5 a replica that was cut off from the store catches up", async (context) => {
  const other = pluginFiles("other", "");
  const deployment = await startDeployment(context, {
    postgres,
    files: { ...greeter("v1"), ...other },
  });
  const near = await deployment.host();
  const relay = await startRelay(deployment.url);
  deployment.writeConfig({ store: { url: relay.url } });
  let aheadMs = 0;
  const clock = { ...systemClock, elapsed: () => systemClock.elapsed() + aheadMs };
  const far = await deployment.host({ clock });
  const office = (value: string) => ({
    id: "office",
    secretEdits: { "/token": { action: "replace", value } },
  });
  const created = await near.call("instances.create", { ...office("one1"), type: "mailer" });
  expect(await far.call("mailer.token")).toBe("ONE1");

  relay.cut();
  const { settings } = near.plugins;
  const { version } = await settings.read(pluginId);
  await settings.save(pluginId, version, { word: "ahoy", key: "sealed-secret" });
  await near.plugins.setEnabled("other", false);
  await near.call("instances.update", { ...office("two2"), expectedVersion: created.version });
  aheadMs = 60_000;
  expect(await far.call("mailer.token")).toBe("ONE1");
  expect(await far.call("greet")).toBe("v1 hello");

  relay.mend();
  await eventually(async () => {
    expect(await far.call("greet")).toBe("v1 ahoy SEALED-SECRET");
    expect(far.registry.generation("other")).toBeUndefined();
    expect(await far.call("mailer.token")).toBe("TWO2");
  });
});

test("LD-6 plugins.reload and config.reload reach every replica", async (context) => {
  const deployment = await deploy(context);
  const hosts = await deployment.hosts(3);
  writeFiles(deployment.dir, greeter("v2"));
  const reloaded = await hosts[0].call("plugins.reload", RELOAD);
  const result = { sourceDigests: reloaded.runtime.sourceDigests };
  expect(reloaded).toMatchObject({ ok: true, replicas: hosts.map(() => ({ ok: true, result })) });
  expect(await greetings(hosts)).toEqual(Array(3).fill("v2 hello"));

  deployment.writeConfig({ plugins: { entries: { greeter: { config: { word: "hi" } } } } });
  const { changed, replicas } = await hosts[2].call("config.reload");
  expect([changed, ...replicas.map((it) => it.result.changed)]).toEqual(Array(4).fill(true));
  expect(await greetings(hosts)).toEqual(Array(3).fill("v2 hi"));
});

test("LD-6 a replica on which a change fails is named, and serves on", async (context) => {
  const deployment = await deploy(context);
  const picky = 'if (api.pluginConfig.word === "ahoy") throw new Error("no pirates");';
  const ownCopy = tempDir(greeter("v1", picky));
  const good = await deployment.host();
  const bad = await deployment.host({ pluginPaths: [join(ownCopy, "plugins")] });
  const failure = { ok: false, message: expect.stringContaining("no pirates") };

  expect((await save(good, { word: "ahoy" })).replicas).toMatchObject([{ ok: true }, failure]);
  expect((await good.call("plugins.reload", RELOAD)).replicas).toMatchObject([
    { ok: true },
    failure,
  ]);
  writeFiles(deployment.dir, greeter("v2"));
  await expect(bad.call("plugins.reload", RELOAD)).rejects.toMatchObject({
    details: { reloaded: [], replicas: [failure, { ok: true }] },
  });
  expect(await greetings([good, bad])).toEqual(["v2 ahoy", "v1 hello"]);
});
