import { once } from "node:events";
import { gatewayPort, HoldfastError } from "@holdfast/registry-core";
import { expect, test } from "vitest";
import { type Api, createHost, echo, READ, READ_TOKEN, startHost, TOKEN } from "./harness.js";

async function withPort(options?: Parameters<typeof startHost>[0]) {
  const host = await startHost(options);
  return { ...host, port: host.registry.port(gatewayPort) };
}

function route(api: Api, path: string, fields: object = {}) {
  const handler = (req, res) => res.end(`${api.id} ${req.url}`);
  api.registerHttpRoute({ path, auth: "gateway", match: "prefix", handler, ...fields });
}

const pathOf = (url: string) => new URL(url).pathname;

test("GW-14 the port describes methods and routes, and calls under the given scopes", async () => {
  const operations = [{ name: "op", description: "", ...READ, params: {}, handler: () => 1 }];
  const { port, load, registry, url } = await withPort({
    operations,
    reservedPaths: ["/a/theirs"],
  });
  await load("p", (api) => {
    echo(api);
    api.registerGatewayMethod("hidden", () => 1, { advertise: false, controlPlaneWrite: true });
    route(api, "/a");
    route(api, "/a/b", { match: "exact" });
  });

  expect(port.methods().map(({ name }) => name)).toEqual(["op", "echo"]);
  expect(port.method("op")).toMatchObject({ ...READ, controlPlaneWrite: false });
  expect(port.method("echo")).toMatchObject({ pluginId: "p", controlPlaneWrite: false });
  expect(port.method("hidden")).toMatchObject({ advertised: false, controlPlaneWrite: true });
  expect(port.methodOf(registry.generation("p")!, "echo")).toEqual(port.method("echo"));
  expect(url).toContain(`:${(await port.listening).port}`);
  expect(port.method("none")).toBeUndefined();
  expect(port.routesAt("/a/b/?q").map(({ path }) => path)).toEqual(["/a/b", "/a"]);
  expect(port.routesAt("/a/theirs")).toEqual([]);
  expect(["/rpc/x", "/a/theirs", "/a"].map(port.isHostPath)).toEqual([true, true, false]);
  expect(await port.call("echo", { a: 1 }, { scopes: ["operator.read"] })).toEqual({ a: 1 });
  await expect(port.call("hidden", {}, { scopes: ["operator.read"] })).rejects.toMatchObject({
    code: "FORBIDDEN",
  });
});

test("GW-14 a contract's route comes first, checks its scope and keeps its path", async () => {
  const { port, load, http, registry } = await withPort({ limits: { maxPayload: 10 } });
  await load("outer", (api) => route(api, "/a", { auth: "plugin" }));
  const stop = port.serve({
    path: "a/own/",
    scope: "operator.write",
    handler(req, res, { scopes }) {
      if (req.url!.endsWith("bad")) throw new HoldfastError("INVALID_REQUEST", `No: ${TOKEN}`);
      if (req.url!.endsWith("half")) {
        res.write("half");
        throw new Error("Late.");
      }
      res.end(scopes[0]);
    },
  });
  await load("thief", (api) => route(api, "/a/own/x", { auth: "plugin" }));
  expect(registry.status("thief")!.diagnostics).toMatchObject([{ code: "NAME_TAKEN" }]);

  const admin = { token: TOKEN };
  expect((await http("/a/own/x", admin)).body).toBe("operator.admin");
  expect((await http("/a/own")).status).toBe(401);
  expect((await http("/a/own", { token: READ_TOKEN })).status).toBe(403);
  expect((await http("/a/own", { ...admin, headers: { host: "other.test" } })).status).toBe(403);
  const tooLarge = { ...admin, method: "POST", body: "x".repeat(11) };
  expect((await http("/a/own", tooLarge)).status).toBe(413);
  const bad = await http("/a/own/bad", admin);
  expect(bad.status).toBe(400);
  expect(bad.body.error.message).not.toContain(TOKEN);
  await expect(http("/a/own/half", admin)).rejects.toThrow(/aborted|hang up/);
  stop();
  expect((await http("/a/own")).body).toBe("outer /a/own");
});

test("GW-14 serveRest gets what is left once the host is ready, and may throw", async () => {
  const { port, load, http, gateway } = await withPort({ startReady: false });
  await load("p", (api) => route(api, "/taken", { auth: "plugin" }));
  port.serveRest((req, res) => {
    if (req.url === "/throws") throw new Error("Broken.");
    return req.url !== "/declined" && Boolean(res.end("rest"));
  });
  expect((await http("/free")).status).toBe(503);
  gateway.markReady();
  expect((await http("/throws")).status).toBe(500);
  expect((await http("/free")).body).toBe("rest");
  expect((await http("/taken")).body).toBe("p /taken");
  expect((await http("/declined")).status).toBe(404);
  expect((await http("/free", { headers: { host: "other.test" } })).status).toBe(403);
});

test("GW-14 a contract adds fields to the hello, for each viewer", async () => {
  const { port, connect } = await withPort();
  port.addToHello((viewer) => ({ viewer }));
  const { hello } = await connect({ scopes: ["operator.read"] });
  expect(hello.viewer).toEqual({
    connId: hello.server.connId,
    ownerId: "main",
    scopes: ["operator.read"],
  });
});

test("GW-15 signed text holds for its purpose, its time and the same credentials", async () => {
  const tokens = [
    { token: "first", scopes: ["operator.read"] },
    { token: "second", scopes: ["operator.write"] },
  ] as const;
  const portWith = (list) => createHost({ auth: { tokens: list } }).registry.port(gatewayPort);
  const { registry, clock } = createHost({ auth: { tokens } });
  const { sign, verify } = registry.port(gatewayPort);
  const text = sign("ticket", { name: "é" }, 1000);

  expect(text).toMatch(/^[\w.-]+$/);
  expect(portWith(tokens.toReversed()).verify("ticket", text)).toEqual({ name: "é" });
  expect(portWith([tokens[0]]).verify("ticket", text)).toBeUndefined();
  const rescoped = [tokens[0], { ...tokens[1], scopes: [] }];
  expect(portWith(rescoped).verify("ticket", text)).toBeUndefined();
  expect(verify("grant", text)).toBeUndefined();
  const spliced = `${sign("ticket", {}, 1000).split(".")[0]}.${text.split(".")[1]}`;
  for (const forged of ["", ".", "é", `${text}.`, text.slice(0, -1), spliced]) {
    expect(verify("ticket", forged)).toBeUndefined();
  }
  await clock.advance(999);
  expect(verify("ticket", text)).toEqual({ name: "é" });
  await clock.advance(1);
  expect(verify("ticket", text)).toBeUndefined();
});

test("GW-16 a read pass opens only reads, and only the routes that it admits", async () => {
  const { port, load, http } = await withPort();
  await load("outer", (api) => route(api, "/a"));
  await load("inner", (api) => {
    route(api, "/a/b");
    route(api, "/a/declines", { handler: () => false });
  });
  port.acceptPass({ admits: (_req, { pluginId }) => pluginId === "inner" });

  expect(await http("/a/b")).toMatchObject({ headers: { "cache-control": "no-store" } });
  expect((await http("/a/b")).body).toBe("inner /a/b");
  expect((await http("/a/b", { method: "POST" })).status).toBe(401);
  expect((await http("/a/b", { token: "wrong" })).status).toBe(401);
  expect((await http("/a")).status).toBe(401);
  expect((await http("/a/declines")).status).toBe(404);
});

test("BW-15 a surface URL stands in for its connection's token, on that surface only", async () => {
  const { load, http, connect, url, port } = await withPort({ reservedPaths: ["/chart/theirs"] });
  const register = (api: Api) => {
    route(api, "/chart", { auth: "plugin", nodeCapability: { surface: "charts" } });
    route(api, "/chart/private");
    route(api, "/map", { nodeCapability: { surface: "maps" } });
  };
  await load("p", register);
  const client = await connect({ scopes: ["operator.read"] });
  const urls = client.hello.pluginSurfaceUrls;
  const cap = pathOf(urls.charts);
  expect(urls.charts).toMatch(new RegExp(`^${url}/__openclaw__/cap/[\\w-]{32}$`));
  expect((await connect()).hello.pluginSurfaceUrls.charts).not.toBe(urls.charts);
  expect((await connect({ scopes: [] })).hello.pluginSurfaceUrls).toEqual({});
  expect(port.surfaceUrls({ scopes: ["operator.admin"] })).toEqual({});

  expect(await http(`${cap}/chart/draw.js?v=1`)).toMatchObject({
    body: "p /chart/draw.js?v=1",
    headers: { "access-control-allow-origin": "*", "referrer-policy": "no-referrer" },
  });
  expect((await http("/chart/draw.js")).status).toBe(401);
  expect((await http("/chart/draw.js", { token: TOKEN })).status).toBe(200);
  expect((await http(`${cap}/chart`, { method: "POST" })).status).toBe(403);
  for (const path of ["/map", "/chart/private", "/chart/../map"]) {
    expect((await http(cap + path)).status).toBe(403);
  }
  for (const path of ["", "/openapi.json", "/chart/theirs", "/none"]) {
    expect((await http(cap + path)).status).toBe(404);
  }
  expect((await http(`${cap}x/chart`)).status).toBe(401);

  await load("p", register);
  expect(port.surfaceUrls({ scopes: [], connId: client.hello.server.connId })).toEqual(urls);
  client.ws.close();
  await expect.poll(async () => (await http(`${cap}/chart`)).status).toBe(401);
});

test("BW-15 a surface URL outlasts ttlMs only while its client answers pings", async () => {
  const { load, http, dial, clock } = await withPort();
  await load("p", (api) => route(api, "/chart", { nodeCapability: { surface: "charts" } }));
  const [live, silent] = [dial(), dial("/", { autoPong: false })];
  const hellos = await Promise.all([live.handshake(), silent.handshake()]);
  const paths = hellos.map(({ payload }) => `${pathOf(payload.pluginSurfaceUrls.charts)}/chart`);
  const statuses = () => Promise.all(paths.map(async (path) => (await http(path)).status));

  for (let tick = 0; tick < 20; tick++) {
    await Promise.all([once(live.ws, "ping"), clock.advance(30_000)]);
    await live.sync();
  }
  expect(await statuses()).toEqual([200, 200]);
  await clock.advance(1);
  expect(await statuses()).toEqual([200, 401]);
});

test("BW-15 behind TLS the URL is https, and a bad nodeCapability is refused", async () => {
  const { load, dial, registry } = await withPort({ allowedHosts: ["gateway.test"] });
  await load("p", (api) => {
    route(api, "/good", { nodeCapability: { surface: "good" } });
    route(api, "/a", { nodeCapability: { surface: "Bad Name" } });
    route(api, "/b", { nodeCapability: { surface: "b", ttlMs: -1 } });
    route(api, "/__openclaw__/cap/mine");
  });
  expect(registry.status("p")!.diagnostics.map(({ field }) => field)).toEqual([
    "nodeCapability.surface",
    "nodeCapability.ttlMs",
    "path",
  ]);
  const client = dial("/", { origin: "https://gateway.test", headers: { host: "gateway.test" } });
  expect((await client.handshake()).payload.pluginSurfaceUrls).toEqual({
    good: expect.stringMatching(/^https:\/\/gateway\.test\/__openclaw__\/cap\//),
  });
});
