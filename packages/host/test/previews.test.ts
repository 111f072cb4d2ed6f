import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import { manualClock } from "../../../test-support/clock.js";
import { tempDir } from "../../../test-support/files.js";
import { testHost } from "./test-host.js";

const OPEN = { repo: "acme/payments", number: 1, sourceYardId: "shop", ttlHours: 1 };

function setUp(previews?: object) {
  const dir = tempDir();
  mkdirSync(join(dir, "plugins"));
  const database = new DatabaseSync(join(dir, "shop.sqlite"));
  database.exec("CREATE TABLE people (id INTEGER PRIMARY KEY); INSERT INTO people VALUES (1);");
  database.close();
  const configFile = join(dir, "holdfast.config.json5");
  const save = (next?: object) => writeFileSync(configFile, JSON.stringify({ previews: next }));
  save(previews);
  return { dir, configFile, save };
}

test("PV-20 only a serving host sweeps by itself", async () => {
  const { dir, configFile } = setUp({ yards: { shop: { source: "shop.sqlite" } } });
  const clock = manualClock();
  const command = await testHost(dir, { configFile, clock, startServices: false });
  const { location } = await command.previews.open(OPEN);
  expect(location).toContain(join(dir, "data", "forks"));
  await clock.advance(2 * 3_600_000);
  expect(await command.previews.status()).toMatchObject({ live: 1 });

  await (await testHost(dir, { configFile, clock })).serve({ port: 0 });
  await vi.waitFor(() => expect(existsSync(location)).toBe(false), 20_000);
});

test("GW-11 the previews' config is reloaded, and hidden from plugins and logs", async () => {
  const secrets = (password: string) => ({
    github: { secret: `hook-${password}` },
    yards: { pg: { source: `postgres://app:${password}%40x@localhost/db` } },
  });
  const { dir, configFile, save } = setUp(secrets("first"));
  const host = await testHost(dir, { configFile });
  const { registry } = host;
  expect(registry.secrets.redact("hook-first first@x")).toBe("[redacted] [redacted]");

  save(secrets("second"));
  expect(await host.reloadConfig()).toEqual({ changed: true, restartRequired: false });
  expect(registry.secrets.redact("hook-second second%40x")).toBe("[redacted] [redacted]");
  expect(host.previews.settings().github.secret).toBe("hook-second");
  expect(registry.config).toEqual({});
  expect(await host.reloadConfig()).toMatchObject({ changed: false });

  save({ yards: { shop: { sorce: "shop.sqlite" } } });
  await expect(host.reloadConfig()).rejects.toMatchObject({ code: "INVALID_CONFIG" });
  expect(await host.previews.yards.list()).toMatchObject([{ id: "pg" }]);
});

test("PV-29 previews add no operation or event", async () => {
  const { dir, configFile } = setUp({ yards: { shop: { source: "shop.sqlite" } } });
  const host = await testHost(dir, { configFile });
  await host.serve({ port: 0 });
  const { registry } = host;
  const names = [...registry.operations().map(({ name }) => name), ...registry.events()];
  expect(names).toContain("config.reload");
  expect(names.filter((name) => /^previews|yard/i.test(name))).toEqual([]);
});

test("a shared server keeps the previews' paths until the config asks for them", async () => {
  const { dir, configFile, save } = setUp();
  const server = createServer((_req, res) => res.writeHead(418).end());
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = await testHost(dir, { configFile });
  await host.mount(server);
  const url = `http://127.0.0.1:${server.address().port}/api/v1/acp/previews/status`;
  expect((await fetch(url)).status).toBe(418);
  save({});
  await host.reloadConfig();
  expect((await fetch(url)).status).toBe(401);
});
