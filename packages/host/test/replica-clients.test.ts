import { fileURLToPath } from "node:url";
import { afterAll, expect, test } from "vitest";
import { type Postgres, startPostgres } from "../../../test-support/postgres.js";
import { startDeployment, TOKEN } from "../../../test-support/replicas.js";
import { connect } from "../../../test-support/socket-client.js";
import { Client } from "../../gateway/test/harness.js";

const CHART = fileURLToPath(new URL("../../../examples/plugins/chart", import.meta.url));
const eventually = (read) => expect.poll(read, { timeout: 30_000 });

const PLUGIN = `export default { id: "live", register(api) {
  const resolutions = [];
  let events;
  let heard = 0;
  api.registerService({ id: "live", start(context) { events = context.gatewayEvents; } });
  api.registerGatewayMethod("live.emit", ({ params }) =>
    events.emit("news", params.value, { scope: params.scope ?? "operator.read" }));
  api.registerGatewayMethod("live.run", () =>
    api.agent.events.emitAgentEvent({ runId: "r", stream: "live", data: {} }));
  api.agent.events.registerAgentEventSubscription({ id: "all", handle: () => void heard++ });
  api.registerGatewayMethod("live.state", () => ({ resolutions, heard }));
  api.registerTool({
    name: "launch", label: "Launch", description: "Launches.", parameters: { type: "object" },
    execute: async () => ({ content: [{ type: "text", text: "launched" }] }),
  });
  api.on("before_tool_call", () => ({ requireApproval: {
    title: "Launch?", description: "", allowedDecisions: ["allow-once"],
    onResolution: (resolution) => void resolutions.push(resolution),
  } }));
  api.registerHttpRoute({ path: "/live", auth: "gateway", nodeCapability: { surface: "live" },
    handler: (_req, res) => res.end("here"),
    handleUpgrade: (_req, socket) => void socket.end("HTTP/1.1 418 Here\\r\\n\\r\\n") });
} };`;
const files = {
  "plugins/live/holdfast.plugin.json": JSON.stringify({
    id: "live",
    configSchema: {},
    contracts: { tools: ["launch"] },
  }),
  "plugins/live/index.js": PLUGIN,
};
const LAUNCH = { name: "launch", confirm: true };

let postgres: Postgres | undefined;
afterAll(() => postgres?.stop());

async function deploy(context, config = {}) {
  postgres ??= await startPostgres(context);
  return startDeployment(context, { files, postgres, config });
}

const payloadsOf = (client, event) =>
  client.events.filter((frame) => frame.event === event).map((frame) => frame.payload);

async function askedOn(client, count = 1) {
  await eventually(() => payloadsOf(client, "plugin.approval.requested")).toHaveLength(count);
  return payloadsOf(client, "plugin.approval.requested").at(-1);
}

test("GW-19 events reach every replica's clients once, by scope, and no plugin twice", async (context) => {
  const [a, b] = await (await deploy(context)).hosts(2);
  const [near, far] = [await connect(a.url, TOKEN), await connect(b.url, TOKEN)];
  const reader = await connect(b.url, TOKEN, ["operator.read"]);

  await a.registry.load({ id: "only-here", register() {} });
  await a.call("live.run");
  await a.call("live.emit", { value: "secret", scope: "operator.admin" });
  const numbers = Array.from({ length: 200 }, (_, index) => index);
  for (const value of numbers) await a.call("live.emit", { value });

  await eventually(() => payloadsOf(reader, "plugin.live.news")).toEqual(numbers);
  await eventually(() => payloadsOf(far, "plugin.live.news")).toEqual(["secret", ...numbers]);
  await b.call("live.emit", { value: "last" });
  await eventually(() => payloadsOf(near, "plugin.live.news")).toEqual([
    "secret",
    ...numbers,
    "last",
  ]);
  expect(payloadsOf(far, "agent")).toHaveLength(1);
  expect(await a.call("live.state")).toMatchObject({ heard: 1 });
  expect(await b.call("live.state")).toMatchObject({ heard: 0 });
  expect(payloadsOf(near, "plugins.changed")).not.toEqual([]);
  expect(payloadsOf(far, "plugins.changed")).toEqual([]);
});

test("WF-40 an approval is listed, answered and explained from any replica, and one answer stands", async (context) => {
  const deployment = await deploy(context);
  const a = await deployment.host();
  const near = await connect(a.url, TOKEN);
  const first = a.call("tools.invoke", LAUNCH);
  const early = await askedOn(near);

  const [b, c] = await deployment.hosts(2);
  const far = await connect(b.url, TOKEN);
  expect(await b.call("plugin.approval.list")).toEqual([early]);
  await expect(
    c.call("plugin.approval.resolve", { id: early.id, decision: "allow-always" }),
  ).rejects.toMatchObject({ details: { allowedDecisions: ["allow-once", "deny"] } });
  await c.call("plugin.approval.resolve", { id: early.id, decision: "allow-once" });
  expect(await first).toMatchObject({ ok: true });
  const { traces } = await b.call("runs.explain", { id: early.request.traceId });
  expect(traces).toMatchObject([{ name: "launch" }]);

  const second = a.call("tools.invoke", LAUNCH);
  const { id } = await askedOn(far);
  const decisions = ["allow-once", "deny"];
  const answers = await Promise.all(
    [b, c].map((host, index) =>
      host.post("plugin.approval.resolve", { id, decision: decisions[index] }),
    ),
  );
  expect(answers.map(({ status }) => status).sort((x, y) => x - y)).toEqual([200, 404]);
  const standing = decisions[answers.findIndex(({ ok }) => ok)];
  expect(await second).toMatchObject({ ok: standing === "allow-once" });
  expect(await a.call("live.state")).toMatchObject({ resolutions: ["allow-once", standing] });
  expect(await b.call("plugin.approval.list")).toEqual([]);
  await eventually(() => payloadsOf(far, "plugin.approval.resolved")).toMatchObject([
    { id: early.id },
    { id, decision: standing },
  ]);
});

test.for(["SIGKILL", "SIGTERM"] as const)(
  "WF-40 BW-15 an approval and a surface URL go when %s ends their replica",
  async (signal, context) => {
    const deployment = await deploy(context);
    const [doomed, b] = await Promise.all([deployment.serve(), deployment.host()]);
    const [near, far] = [await connect(doomed.url, TOKEN), await connect(b.url, TOKEN)];
    const url = `${near.hello.pluginSurfaceUrls.live.replace(doomed.url, b.url)}/live`;
    expect(await (await fetch(url)).text()).toBe("here");
    expect(await new Client(url).status()).toBe(418);
    void near.request("tools.invoke", LAUNCH);
    const { id } = await askedOn(far);

    await doomed.stop(signal);
    await eventually(() => payloadsOf(far, "plugin.approval.resolved")).not.toEqual([]);
    expect(await b.call("plugin.approval.list")).toEqual([]);
    expect((await b.post("plugin.approval.resolve", { id, decision: "deny" })).status).toBe(404);
    expect((await fetch(url)).status).toBe(401);
    expect(payloadsOf(far, "plugin.approval.resolved")).toMatchObject([
      { id, decision: "cancelled" },
    ]);
  },
);

test("BW-15 BW-24 tickets and surface URLs work on another replica until they are revoked", async (context) => {
  const [a, b] = await (await deploy(context)).hosts(2, { pluginPaths: [CHART] });
  const reader = await connect(a.url, TOKEN, ["operator.read"]);
  const surface = reader.hello.pluginSurfaceUrls.chart.replace(a.url, b.url);
  const statusOf = async (url, method = "GET") => (await fetch(url, { method })).status;
  const widget = { sessionKey: "main", name: "w" };
  const source = JSON.stringify({ type: "bar", points: [{ label: "a", value: 1 }] });
  const content = { kind: "registered", contentKind: "chart", source };
  await b.call("board.widget.put", { ...widget, content });
  const newFrame = async () =>
    b.url + (await reader.request("board.widget.get", widget)).payload.widget.frameUrl;

  const beforeChange = await newFrame();
  expect(await statusOf(beforeChange)).toBe(200);
  await b.registry.load({ id: "another", register() {} });
  expect(await statusOf(beforeChange)).toBe(401);
  const beforeRemoval = await newFrame();
  expect(await statusOf(beforeRemoval)).toBe(200);
  await a.call("board.widget.remove", widget);
  expect(await statusOf(beforeRemoval)).toBe(401);

  const renderer = `${surface}/chart/renderer.js`;
  expect(await statusOf(renderer)).toBe(200);
  expect(await statusOf(renderer, "POST")).toBe(403);
  expect(await statusOf(`${surface}/live`)).toBe(403);
  expect(await statusOf(renderer.replace(/cap\/.{8}/, "cap/AAAAAAAA"))).toBe(401);
  reader.close();
  await eventually(() => statusOf(renderer)).toBe(401);
});

test("GW-19 what needs another replica fails retryably without PostgreSQL, and then recovers", async (context) => {
  const deployment = await deploy(context);
  const [a, b] = await deployment.hosts(2);
  const [near, far] = [await connect(a.url, TOKEN), await connect(b.url, TOKEN)];
  const url = `${near.hello.pluginSurfaceUrls.live}/live`;
  const launched = a.call("tools.invoke", LAUNCH);
  const { id } = await askedOn(far);
  const answer = { id, decision: "allow-once" };

  await deployment.postgres.halt();
  try {
    for (const value of [1, 2]) await a.call("live.emit", { value });
    await eventually(() => payloadsOf(near, "plugin.live.news")).toEqual([1, 2]);
    expect((await fetch(url)).status).toBe(200);
    expect((await fetch(url.replace(a.url, b.url))).status).toBe(503);
    expect(await b.call("plugin.approval.list")).toMatchObject([{ id }]);
    await expect(b.call("plugin.approval.resolve", answer)).rejects.toMatchObject({
      retryable: true,
    });
  } finally {
    await deployment.postgres.restart();
  }

  await a.call("live.emit", { value: 3 });
  await eventually(() => payloadsOf(far, "plugin.live.news")).toEqual([1, 2, 3]);
  await eventually(async () => (await b.post("plugin.approval.resolve", answer)).status).toBe(200);
  expect(await launched).toMatchObject({ ok: true });
});
