import { SpanKind, SpanStatusCode } from "@opentelemetry/api";
import { HoldfastError } from "@holdfast/registry-core";
import { expect, test } from "vitest";
import { failureOf, hookSlot, nextTurn, plugin } from "../../registry-core/test/host.js";
import { observedHost } from "./support.js";

const PLUGIN = "holdfast.plugin.id";
const LABEL = "holdfast.call.label";

test("a call has a span and a duration, and only the span names the generation", async () => {
  const host = observedHost();
  const { generation } = await host.registry.load(host.versioned("notes", "v1"));
  const running = host.slowCall("notes");
  await host.clock.advance(250);
  running.finish();
  expect(await running.answer).toBe("v1");

  const attributes = { [PLUGIN]: "notes", [LABEL]: "notes" };
  expect(host.span("notes").attributes).toEqual({
    ...attributes,
    "holdfast.plugin.generation": generation,
  });
  expect(await host.series("holdfast.call.duration")).toEqual([
    { ...attributes, count: 1, sum: 0.25 },
  ]);
});

test("a chain is one span, and is counted under each of its plugins", async () => {
  const host = observedHost();
  for (const id of ["a", "b"]) await host.registry.load(plugin(id, (api) => api.hook(() => {})));
  await host.registry.chain(hookSlot, { label: "event" }, ({ value }, call) => value(0, call));
  expect(host.span("event").attributes["holdfast.plugin.ids"]).toEqual(["a", "b"]);
  expect(await host.series("holdfast.call.duration")).toMatchObject([
    { [PLUGIN]: "a", count: 1 },
    { [PLUGIN]: "b", count: 1 },
  ]);
});

test.each([
  [new HoldfastError("NOT_FOUND", "Ada's diary"), "NOT_FOUND"],
  [new TypeError("Ada's diary"), "TypeError"],
  [{ code: "Ada's diary" }, "_OTHER"],
  ["Ada's diary", "_OTHER"],
  [null, "_OTHER"],
])("the failure %o reaches its caller, and only its kind is exported", async (thrown, type) => {
  const host = observedHost();
  await host.registry.load(host.versioned("notes", "v1"));
  await expect(host.call("notes", () => Promise.reject(thrown))).rejects.toBe(thrown);
  const { attributes, status, events } = host.span("notes");
  expect({ status, events }).toEqual({ status: { code: SpanStatusCode.ERROR }, events: [] });
  expect(attributes["error.type"]).toBe(type);
  expect(await host.series("holdfast.call.duration")).toMatchObject([{ "error.type": type }]);
});

test("a call that times out or is turned away from a handover is a failed span", async () => {
  const host = observedHost({ limits: { maxParked: 1 } });
  await host.registry.load(host.serving("notes", "v1"));
  const running = host.slowCall("notes");
  const reload = host.registry.load(host.serving("notes", "v2"));
  await nextTurn();
  const parked = failureOf(host.call("notes", 0, { label: "parked", timeoutMs: 10 }));
  await failureOf(host.call("notes", 0, { label: "refused" }));
  await host.clock.advance(10);
  await parked;
  running.finish();
  await reload;
  expect(host.span("parked").attributes["error.type"]).toBe("TIMEOUT");
  expect(host.span("refused").attributes["error.type"]).toBe("TOO_MANY_PARKED");
});

test("nested calls keep their own parents, also when a reload wakes them", async () => {
  const host = observedHost();
  await host.registry.load(host.serving("notes", "v1"));
  await host.registry.load(host.versioned("inner", "v1"));
  const running = host.slowCall("notes");
  const reload = host.registry.load(host.serving("notes", "v2"));
  await nextTurn();

  const parked = ["a", "b"].map((name) =>
    host.tracer.startActiveSpan(`request ${name}`, async (request) => {
      const nested = () => nextTurn().then(() => host.call("inner", 0, { label: `inner ${name}` }));
      await host.call("notes", nested, { label: `outer ${name}` });
      request.end();
    }),
  );
  running.finish();
  const [{ generation }] = await Promise.all([reload, ...parked]);
  for (const name of ["a", "b"]) {
    expect(host.parentOf(`inner ${name}`)).toBe(`outer ${name}`);
    expect(host.parentOf(`outer ${name}`)).toBe(`request ${name}`);
    expect(host.span(`outer ${name}`).attributes["holdfast.plugin.generation"]).toBe(generation);
  }
});

test("a traceparent is the parent, unless it is malformed or a span is active", async () => {
  const host = observedHost();
  await host.registry.load(host.versioned("notes", "v1"));
  const headers = { traceparent: `00-${"a".repeat(32)}-${"b".repeat(16)}-01` };
  await host.call("notes", 0, { label: "remote", headers });
  await host.call("notes", 0, { label: "malformed", headers: { traceparent: "00-no" } });
  await host.tracer.startActiveSpan("http", async (http) => {
    await host.call("notes", 0, { label: "local", headers });
    http.end();
  });
  expect(["remote", "malformed", "local"].map(host.parentOf)).toEqual([
    "b".repeat(16),
    undefined,
    "http",
  ]);
  expect(host.span("remote").kind).toBe(SpanKind.SERVER);
});

test("labels are few, and hold neither a secret nor a name that a caller made up", async () => {
  const host = observedHost();
  await host.registry.load(host.versioned("notes", "v1"));
  host.registry.secrets.add("hunter22");
  await failureOf(host.call("Ada's method"));
  await host.call("notes", 0, { label: "open Ada's session", publicLabel: "open a session" });
  await host.call("notes", 0, { label: "POST /hook/hunter22" });
  for (let n = 0; n < 600; n++) await host.call("notes", 0, { label: `call ${n}` });
  await host.call("notes", 0, { label: "call 0" });

  const rows = await host.series("holdfast.call.duration");
  expect(rows).toHaveLength(501);
  expect(rows[2]).toMatchObject({ [LABEL]: "call 0", count: 2 });
  expect(rows[500]).toMatchObject({ [LABEL]: "_OTHER", count: 102 });
  const exported = host.spans().map(({ name, attributes }) => ({ name, attributes }));
  expect(JSON.stringify([rows, exported])).not.toMatch(/Ada|hunter22/);
});

test("after stop, calls work and nothing is recorded", async () => {
  const host = observedHost();
  host.telemetry.stop();
  await host.registry.load(host.versioned("notes", "v1"));
  expect(await host.call("notes")).toBe("v1");
  expect([host.spans(), await host.series("holdfast.holds.open")]).toEqual([[], []]);
});
