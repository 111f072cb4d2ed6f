import { once } from "node:events";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { configFile, pluginFiles, serveWith } from "../../../test-support/holdfast.js";

const README = readFileSync(new URL("../README.md", import.meta.url), "utf8");
const TRACE_ID = "a".repeat(32);
const PLUGIN = `
  api.registerGatewayMethod("notes.add", () => ({ added: true }));
  api.registerHttpRoute({ path: "/notes", match: "prefix", auth: "plugin", handler: (_, res) => void res.end() });
  api.registerTool({
    name: "search", description: "Searches.", parameters: { type: "object" },
    execute: async () => ({ content: [{ type: "text", text: "found" }] }),
  });`;

/** Takes OTLP over HTTP on loopback. A silent one never answers. */
async function collector({ silent = false } = {}) {
  const bodies = [];
  const server = createServer((req, res) => {
    void text(req).then((body) => {
      bodies.push(JSON.parse(body));
      if (!silent) res.end("{}");
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const all = (resources: string, scopes: string, items: string) =>
    bodies
      .flatMap((it) => it[resources] ?? [])
      .flatMap((it) => it[scopes])
      .flatMap((it) => it[items]);
  return {
    bodies,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    spans: () => all("resourceSpans", "scopeSpans", "spans"),
    metrics: () => all("resourceMetrics", "scopeMetrics", "metrics"),
  };
}

/** The README's set-up. Its copy of the API is not the one that is bundled into the command. */
function serve(config: object, endpoint?: string) {
  const dir = tempDir({
    ...pluginFiles("notes", PLUGIN, { contracts: { tools: ["search"] } }),
    ...configFile({}, config),
    "otel.mjs": /^\/\/ otel\.mjs\n.*?(?=^```)/ms.exec(README)![0],
  });
  const modules = fileURLToPath(new URL("../../../node_modules", import.meta.url));
  symlinkSync(modules, join(dir, "node_modules"));
  if (!endpoint) return serveWith({}, dir);
  const env = { OTEL_SERVICE_NAME: "holdfast", OTEL_EXPORTER_OTLP_ENDPOINT: endpoint };
  return serveWith({ ...env, NODE_OPTIONS: "--import=./otel.mjs" }, dir);
}

test("holdfast serve exports through the operator's SDK, and flushes when it is stopped", async () => {
  const otlp = await collector();
  const host = await serve({ telemetry: { enabled: true } }, otlp.url);
  const headers = {
    authorization: `Bearer ${host.token}`,
    "content-type": "application/json",
    traceparent: `00-${TRACE_ID}-${"b".repeat(16)}-01`,
  };
  await fetch(`${host.url}/rpc/notes.add`, { method: "POST", headers, body: '{"text":"private"}' });
  await fetch(`${host.url}/notes/private?private`, { headers });
  await host.call("tools.invoke", { name: "search", args: { query: "private" } });
  await host.request("tools.invoke", { name: "private" });
  await host.request("private");
  await host.call("plugins.reload", { plugins: [{ pluginId: "notes" }] });
  expect((await host.stop()).code).toBe(0);

  const span = (name: string) => otlp.spans().find((it) => it.name === name);
  expect(span("notes.add")).toMatchObject({ traceId: TRACE_ID, parentSpanId: "b".repeat(16) });
  expect(span("GET /notes").traceId).toBe(TRACE_ID);
  expect(span("tool search").parentSpanId).toBe(span("tools.invoke").spanId);
  expect(span("reload notes").parentSpanId).toBe(span("plugins.reload").spanId);
  expect(otlp.metrics().map(({ name }) => name)).toEqual(
    expect.arrayContaining(["holdfast.call.duration", "holdfast.load.duration"]),
  );
  expect(JSON.stringify(otlp.bodies)).toContain('"stringValue":"holdfast"');
  expect(JSON.stringify(otlp.bodies)).not.toMatch(new RegExp(`private|${host.token}`));
});

test("a collector that never answers does not keep the host from stopping", async () => {
  const otlp = await collector({ silent: true });
  const host = await serve({ telemetry: { enabled: true } }, otlp.url);
  const { code, stderr } = await host.stop();
  expect(code).toBe(0);
  expect(stderr).toContain("were not exported");
});

test("without an SDK the host says so, and serves", async () => {
  const host = await serve({ telemetry: { enabled: true } });
  expect(await host.call("notes.add")).toEqual({ added: true });
  expect((await host.stop()).stderr).toContain("no OpenTelemetry SDK");
});

test.for([false, true])("the API is loaded only if it is on (%s)", async (enabled) => {
  const dir = tempDir(configFile({}, { telemetry: { enabled } }));
  // The coverage names every script that the process has loaded.
  const coverage = join(dir, "coverage");
  await (await serveWith({ NODE_V8_COVERAGE: coverage }, dir)).stop();
  const scripts = readdirSync(coverage)
    .flatMap((name) => JSON.parse(readFileSync(join(coverage, name), "utf8")).result)
    .filter(({ url }) => url.startsWith("file:") && url.endsWith(".js"))
    .map(({ url }) => readFileSync(new URL(url), "utf8"));
  expect(scripts.some((it) => it.includes("opentelemetry.js.api"))).toBe(enabled);
});

test("when it is off, nothing is recorded, even beside an SDK", async () => {
  const otlp = await collector();
  const host = await serve({}, otlp.url);
  await host.call("notes.add");
  await host.stop();
  expect(otlp.bodies).toEqual([]);
});
