import { existsSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test, vi } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { tempDir } from "../../../../test-support/files.js";
import { eventually, pluginFiles } from "../../../../test-support/holdfast.js";
import {
  previewsApi,
  previewsHost,
  READER,
  shopDatabase,
  WRITER,
} from "../../../../test-support/previews.js";

const PR = { repo: "acme/payments", number: 482 };
const OPEN = { ...PR, sourceYardId: "shop", redact: ["email"] };
const WHICH = "?repo=ACME%2Fpayments&number=482";
const refusal = ({ status, body }) => [status, body.error?.code];

test("PV-27 PV-28 PV-34 a workspace's key opens, lists, looks up, closes and sweeps", async () => {
  const { api } = await previewsHost();
  const { status, headers, body: opened } = await api("open", OPEN);
  expect([status, headers.get("cache-control")]).toEqual([200, "no-store"]);
  expect(opened).toMatchObject({ key: "acme/payments#482", created: true, redacted: ["email"] });
  expect(existsSync(opened.location)).toBe(true);

  const summary = { live: 1, reaped: 0, expiringWithin24h: 0, oldestLiveKey: opened.key };
  const list = await api("list");
  expect(list).toMatchObject({ status: 200, body: { previews: [{ id: opened.id }], summary } });
  expect(list.headers.get("content-type")).toMatch(/^application\/json/);
  expect((await api("status")).body).toEqual(summary);
  expect((await api(`get${WHICH}`)).body.location).toBe(opened.location);
  const report = await api(`report${WHICH}`);
  expect(report.body.tables).toEqual(opened.tables);
  expect(JSON.stringify([list.body, report.body])).not.toContain(opened.location);

  expect((await api("close", PR)).body.reaped).toMatchObject({ id: opened.id, state: "reaped" });
  expect(existsSync(opened.location)).toBe(false);
  expect(refusal(await api(`get${WHICH}`))).toEqual([404, "PREVIEW_NOT_FOUND"]);

  await api("open", OPEN);
  expect((await api("sweep", "")).body.reaped).toEqual([]);
  expect((await api("sweep", { states: { [opened.key]: "merged" } })).body.reaped).toHaveLength(1);
});

test("PV-6 PV-30 Yards are listed, promoted and counted, and a fork is not promoted", async () => {
  const { api } = await previewsHost();
  const before = (await api("usage")).body;
  const { yardId } = (await api("open", OPEN)).body;
  expect((await api("usage")).body).toMatchObject({ current: before.current + 1 });
  expect(refusal(await api("promote", { yardId }))).toEqual([409, "YARD_EPHEMERAL"]);
  expect(refusal(await api("promote", {}))).toEqual([400, "INVALID_INPUT"]);
  expect((await api("promote", { yardId: "shop" })).status).toBe(200);
  expect((await api("yards")).body.yards).toMatchObject([
    { id: "shop", primary: true },
    { id: yardId, ephemeral: true },
  ]);
});

test("PV-34 a key reaches nothing of another workspace", async () => {
  const yards = { theirs: { source: shopDatabase(), workspace: "rival" } };
  const { host, url, api } = await previewsHost({ previews: { yards } });
  const rival = previewsApi(
    url,
    (await host.previews.workspaces.createKey({ workspace: "rival" })).key,
  );
  const theirs = (await rival("open", { ...OPEN, sourceYardId: "theirs" })).body;

  const unknown = await api("open", { ...OPEN, sourceYardId: "theirs" });
  expect(refusal(unknown)).toEqual([404, "YARD_NOT_FOUND"]);
  expect((await api("promote", { yardId: theirs.yardId })).status).toBe(404);
  expect((await api(`get${WHICH}`)).status).toBe(404);
  expect(refusal(await api("list?workspace=rival"))).toEqual([404, "WORKSPACE_NOT_FOUND"]);
  expect((await api("workspaces")).body).toEqual({ workspaces: ["default"] });
  expect((await api("list")).body.previews).toEqual([]);
  await api("close", PR);
  await api("sweep", { states: { [theirs.key]: "closed" } });
  expect((await rival("status")).body.live).toBe(1);
  expect((await previewsApi(url, READER)("status?workspace=rival")).body.live).toBe(1);
});

test("PV-31 PV-34 no key, a demo key and a revoked key get 401, and guessing is throttled", async () => {
  const { host, url, api } = await previewsHost({ clock: manualClock() });
  const revoked = await host.previews.workspaces.createKey();
  await host.previews.workspaces.revokeKey(revoked.id);
  const missing = await previewsApi(url)("list");
  expect(refusal(missing)).toEqual([401, "AUTH_TOKEN_MISSING"]);
  expect(missing.headers.get("www-authenticate")).toBe("Bearer");
  for (const key of ["demo", "av_workspace_demo", revoked.key]) {
    expect(refusal(await previewsApi(url, key)("open", OPEN))).toEqual([
      401,
      "AUTH_TOKEN_MISMATCH",
    ]);
  }

  for (let guess = 0; guess < 7; guess++) await previewsApi(url, `av_workspace_${guess}`)("list");
  const throttled = await previewsApi(url, "av_workspace_again")("list");
  expect(refusal(throttled)).toEqual([429, "AUTH_RATE_LIMITED"]);
  expect(throttled.headers.get("retry-after")).toBe("1");
  expect(await api("status")).toMatchObject({ status: 200, body: { live: 0 } });
});

test("an operator's token does what its scopes allow", async () => {
  const { host, url } = await previewsHost();
  const [reader, writer, admin] = [READER, WRITER, host.token].map((it) => previewsApi(url, it));
  expect((await writer("open", OPEN)).status).toBe(200);
  for (const route of ["list", "status", "yards", "usage", "events", `report${WHICH}`]) {
    expect([route, (await reader(route)).status]).toEqual([route, 200]);
  }
  expect(refusal(await reader(`get${WHICH}`))).toEqual([403, "FORBIDDEN"]);
  for (const route of ["open", "close", "sweep"]) {
    expect((await reader(route, OPEN)).status).toBe(403);
  }
  expect((await writer("promote", { yardId: "shop" })).status).toBe(403);
  expect((await admin("promote", { yardId: "shop" })).status).toBe(200);
  expect((await admin("list?workspace=nobody")).status).toBe(404);
});

test("PV-29 previews add no operation, and a workspace's key calls none", async () => {
  const { host, url, key } = await previewsHost();
  const names = host.registry.operations().map(({ name }) => name);
  expect(names).toContain("plugins.list");
  expect(names.filter((name) => /^(previews?|yards?|acp)\b/i.test(name))).toEqual([]);
  const headers = { authorization: `Bearer ${key}` };
  expect((await fetch(`${url}/rpc/plugins.list`, { method: "POST", headers })).status).toBe(401);
});

test("bad requests and bad sources are refused by name, and open nothing", async () => {
  const dir = tempDir({});
  writeFileSync(join(dir, "torn.sqlite"), `SQLite format 3\0${"x".repeat(5000)}`);
  const yards = {
    gone: { source: join(dir, "gone.sqlite") },
    torn: { source: join(dir, "torn.sqlite") },
  };
  const { api } = await previewsHost({ previews: { yards } });
  const bodies = ["{", "[]", "null", { ...OPEN, sampleRate: 2 }, { ...OPEN, redact: ["emial"] }];
  for (const body of [...bodies, { ...PR, source: shopDatabase() }]) {
    expect([body, (await api("open", body)).status]).toEqual([body, 400]);
  }
  expect(refusal(await api("get?repo=a/b&number=x"))).toEqual([400, "INVALID_INPUT"]);
  expect(refusal(await api("open", " ".repeat(2 ** 20 + 1)))).toEqual([413, "TOO_LARGE"]);
  expect(refusal(await api("constructor"))).toEqual([404, "NOT_FOUND"]);
  const wrongMethod = await api("open");
  expect([wrongMethod.status, wrongMethod.headers.get("allow")]).toEqual([405, "POST"]);
  const from = async (sourceYardId) => refusal(await api("open", { ...OPEN, sourceYardId }));
  expect(await from("gone")).toEqual([502, "SOURCE_UNREADABLE"]);
  expect(await from("torn")).toEqual([422, "SOURCE_CORRUPT"]);
  expect((await api("list")).body.previews).toEqual([]);
  expect((await api("open/", `\uFEFF${JSON.stringify(OPEN)}\r\n`)).status).toBe(200);
});

test("an open goes on after its caller has hung up", async () => {
  const source = shopDatabase();
  const { host, url, key, api } = await previewsHost({ previews: { yards: { shop: { source } } } });
  const open = vi.spyOn(host.previews, "open");
  const lock = new DatabaseSync(source);
  lock.exec("BEGIN EXCLUSIVE");
  const headers = { authorization: `Bearer ${key}` };
  const call = request(`${url}/api/v1/acp/previews/open`, { method: "POST", headers });
  call.on("error", () => {}).end(JSON.stringify(OPEN));
  await eventually(() => expect(open).toHaveBeenCalled());
  call.destroy();
  expect((await api("status")).body.live).toBe(0);
  lock.close();
  await eventually(async () => expect((await api("status")).body.live).toBe(1));
});

test("a plugin's route at /api keeps every path below it", async () => {
  const route = `api.registerHttpRoute({ path: "/api", match: "prefix", auth: "plugin",
    handler(req, res) { if (req.url.endsWith("/status")) return false; res.end('"mine"'); } });`;
  const dir = tempDir(pluginFiles("old", route));
  const { api } = await previewsHost({ dir, pluginPaths: [join(dir, "plugins")] });
  expect((await api("list")).body).toBe("mine");
  expect((await api("status")).body.live).toBe(0);
});
