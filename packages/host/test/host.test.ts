import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { defineContract } from "@holdfast/registry-core";
import { expect, onTestFinished, test } from "vitest";
import { tempDir, writeFiles } from "../../../test-support/files.js";
import { pluginFiles } from "../../../test-support/holdfast.js";
import { connect } from "../../../test-support/socket-client.js";
import { createHost } from "../src/index.js";
import { testHost } from "./test-host.js";

const answers = (value) => `api.registerGatewayMethod("demo.get", () => (${value}));`;

test("a host mounts into an existing server, whose own paths keep working", async () => {
  const body = `
    let port;
    api.on("gateway_start", (event) => { port = event.port; });
    ${answers("port")}`;
  const host = await testHost(tempDir(pluginFiles("demo", body)));
  const server = createServer((_, response) => response.end("mine")).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const { port } = server.address();

  await host.mount(server);

  const headers = { authorization: `Bearer ${host.token}`, "content-type": "application/json" };
  const rpc = await fetch(`http://127.0.0.1:${port}/rpc/demo.get`, { method: "POST", headers });
  expect(await rpc.json()).toEqual({ ok: true, payload: port });
  expect(await (await fetch(`http://127.0.0.1:${port}/shop`)).text()).toBe("mine");
});

test.each([
  [{}, 200],
  [{ files: {} }, 401],
])("with the config %j, a mounted host's /api/files answers %i", async (config, status) => {
  const server = createServer((_req, res) => res.end("mine")).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  await (await testHost(tempDir({ "plugins/.keep": "" }), { config })).mount(server);
  expect((await fetch(`http://127.0.0.1:${server.address().port}/api/files`)).status).toBe(status);
});

test("two hosts in one process share nothing", async () => {
  const counts = `let calls = 0; ${answers("++calls")}`;
  const pluginPaths = [join(tempDir(pluginFiles("demo", counts)), "plugins")];
  const first = await testHost(tempDir(), { pluginPaths });
  const second = await testHost(tempDir(), { pluginPaths });
  await Promise.all([first.serve({ port: 0 }), second.serve({ port: 0 })]);

  await first.gateway.call("demo.get");
  await first.close();
  await second.plugins.reload(["demo"]);

  expect(await second.gateway.call("demo.get")).toBe(1);
  expect(first.token).not.toBe(second.token);
});

test("GW-10 GW-11 tokens are in neither api.config nor the log, also after a config reload", async () => {
  const configWith = (token) => ({
    "config.json5": JSON.stringify({
      gateway: { auth: { token, tokens: [{ token: "reader-secret", scopes: ["operator.read"] }] } },
      shop: token.length,
    }),
  });
  const body = `
    api.logger.info("admin-secret reader-secret");
    ${answers("[api.config, api.runtime.config.current()]")}`;
  const dir = tempDir({ ...configWith("admin-secret"), ...pluginFiles("demo", body) });
  const lines = [];
  const log = (_level, message) => lines.push(message);
  const host = await testHost(dir, { configFile: join(dir, "config.json5"), log });
  await host.serve({ port: 0 });

  writeFiles(dir, configWith("rotated-secret"));
  expect(await host.reloadConfig()).toEqual({ changed: true, restartRequired: true });

  expect(await host.gateway.call("demo.get")).toEqual([
    { gateway: {}, shop: 12 },
    { gateway: {}, shop: 14 },
  ]);
  expect(lines).toContain("[redacted] [redacted]");
});

test("GW-7 the hello advertises every contract's events", async () => {
  const host = await testHost(tempDir(pluginFiles("demo", "")));

  const { hello } = await connect((await host.serve({ port: 0 })).url, host.token);

  const events = ["tick", "plugins.changed", "plugin.approval.requested"];
  expect(hello.features.events).toEqual(expect.arrayContaining(events));
});

test("API-34 a disposer can still write its state while the host closes", async () => {
  const body = `
    const store = api.runtime.state.openKeyedStore({ namespace: "n", maxEntries: 1 });
    api.lifecycle.onDispose(() => store.register("last words", "goodbye"));
    ${answers('store.lookup("last words")')}`;
  const dir = tempDir(pluginFiles("demo", body));
  const first = await testHost(dir);
  await first.serve({ port: 0 });
  expect(await first.close()).toEqual({ pending: [], failures: [] });

  const second = await testHost(dir);
  await second.serve({ port: 0 });

  expect(await second.gateway.call("demo.get")).toBe("goodbye");
  expect(second.token).toBe(first.token);
});

test("an integrator's contract joins the api, and its part of the config is checked", async () => {
  const contracts = [
    defineContract({
      name: "shop",
      configSchema: { shop: { type: "object", required: ["currency"] } },
      setup: ({ config }) => ({ api: () => ({ shop: config.shop }), service: undefined }),
    }),
  ];
  const dir = tempDir(pluginFiles("demo", answers("api.shop.currency")));

  await expect(createHost({ dataDir: dir, contracts, config: { shop: {} } })).rejects.toMatchObject(
    {
      code: "INVALID_CONFIG",
      field: "shop.currency",
    },
  );
  const host = await testHost(dir, { contracts, config: { shop: { currency: "EUR" } } });
  await host.serve({ port: 0 });
  expect(await host.gateway.call("demo.get")).toBe("EUR");
});
