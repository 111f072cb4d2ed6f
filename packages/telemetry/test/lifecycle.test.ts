import { trace } from "@opentelemetry/api";
import { expect, test } from "vitest";
import { failureOf, nextTurn, plugin, throwing } from "../../registry-core/test/host.js";
import { observedHost } from "./support.js";

const PLUGIN = "holdfast.plugin.id";
const OUTCOME = "holdfast.outcome";

test("loads and reloads are counted by outcome", async () => {
  const host = observedHost();
  for (const version of ["v1", "v2", "v3"]) await host.registry.load(host.versioned("a", version));
  const { code } = await failureOf(host.registry.load(plugin("a", throwing("broken"))));
  const kind = "holdfast.load.kind";
  expect(await host.series("holdfast.load.duration")).toMatchObject([
    { [PLUGIN]: "a", [kind]: "load", [OUTCOME]: "active", count: 1 },
    { [PLUGIN]: "a", [kind]: "reload", [OUTCOME]: "active", count: 2 },
    { [PLUGIN]: "a", [kind]: "reload", [OUTCOME]: "failed", "error.type": code, count: 1 },
  ]);
  expect(await host.series("holdfast.drain.duration")).toEqual([]);
});

test.each([
  ["handover", "serving"],
  ["retirement", "versioned"],
] as const)("the drain of a %s is timed once, under its reload", async (kind, make) => {
  const host = observedHost();
  await host.registry.load(host[make]("a", "v1"));
  const running = host.slowCall("a");
  const reload = host.registry.load(host[make]("a", "v2"));
  await nextTurn();
  await host.clock.advance(1500);
  running.finish();
  await reload;
  await nextTurn();
  expect(await host.series("holdfast.drain.duration")).toEqual([
    { [PLUGIN]: "a", "holdfast.drain.kind": kind, [OUTCOME]: "drained", count: 1, sum: 1.5 },
  ]);
  expect(host.parentOf("drain a")).toBe("reload a");
});

test("a handover that is called off shows as a drain that timed out", async () => {
  const host = observedHost({ limits: { drainMs: 2000 } });
  await host.registry.load(host.serving("a", "v1"));
  const running = host.slowCall("a");
  const reload = failureOf(host.registry.load(host.serving("a", "v2")));
  await nextTurn();
  await host.clock.advance(2000);
  await reload;
  running.finish();
  expect(await host.series("holdfast.drain.duration")).toMatchObject([
    { [OUTCOME]: "timeout", sum: 2 },
  ]);
  expect(host.span("reload a").attributes["error.type"]).toBe("HANDOVER_TIMEOUT");
});

test("what a plugin starts while it loads is in no trace", async () => {
  const host = observedHost();
  let active: unknown = "never started";
  const start = () => void (active = trace.getActiveSpan());
  await host.tracer.startActiveSpan("request", async (request) => {
    await host.registry.load(host.serving("a", "v1", { start }));
    request.end();
  });
  expect(active).toBeUndefined();
  expect(host.parentOf("load a")).toBe("request");
});

test("open holds count retired generations too, and return to zero", async () => {
  const host = observedHost();
  const open = async () => (await host.series("holdfast.holds.open")).map(({ value }) => value);
  await host.registry.load(host.versioned("a", "v1"));
  const old = host.slowCall("a");
  await host.registry.load(host.versioned("a", "v2"));
  const calls = [old, host.slowCall("a"), host.slowCall("a", { background: true })];
  expect(await host.series("holdfast.holds.open")).toEqual([
    { [PLUGIN]: "a", "holdfast.hold.kind": "call", value: 2 },
    { [PLUGIN]: "a", "holdfast.hold.kind": "background", value: 1 },
  ]);
  for (const { finish } of calls) finish();
  await host.registry.unload("a");
  expect(await open()).toEqual([0, 0]);
});
