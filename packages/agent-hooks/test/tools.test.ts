import { deferred, HoldfastError } from "@holdfast/registry-core";
import { Type } from "typebox";
import { expect, test, vi } from "vitest";
import { jsonResult, textResult } from "../src/plugin.js";
import { codes, external, hostWithEcho, policy, testHost, tool } from "./support.js";

const namesOf = (tools) => tools.map(({ name }) => name);

test("API-10 a tool that contracts.tools omits is refused, and one with no list only warns", async () => {
  const host = testHost();
  const strict = await host.load(
    "strict",
    (api) => {
      api.registerTool(tool({ name: "listed" }));
      api.registerTool(tool({ name: "unlisted" }));
      api.registerTool(() => null, { names: ["listed_too", "unlisted_too"] });
    },
    external({ tools: ["listed", "listed_too"] }),
  );
  const loose = await host.load("loose", (api) => api.registerTool(tool()), external());
  const inline = await host.load("inline", (api) => api.registerTool(tool({ name: "own" })));

  expect([strict.status, codes(strict)]).toEqual(["degraded", ["NOT_DECLARED", "NOT_DECLARED"]]);
  expect([loose.status, codes(loose)]).toEqual(["active", ["TOOLS_NOT_DECLARED"]]);
  expect(codes(inline)).toEqual([]);
  expect(namesOf(await host.listTools())).toEqual(["listed", "echo", "own"]);
});

test("API-10 a taken name is refused in any letter case, and the first tool keeps it", async () => {
  const host = await hostWithEcho();
  const status = await host.load("late", (api) => api.registerTool(tool({ name: " Echo " })));
  expect(codes(status)).toEqual(["NAME_TAKEN"]);
  expect(await host.call({ n: 1 }, { name: " ECHO " })).toMatchObject({
    ok: true,
    toolName: "echo",
  });
  expect(host.ran).toEqual([{ n: 1 }]);
});

const cyclic = { type: "object", properties: {} };
cyclic.properties.self = cyclic;

test.each([
  [{ name: " " }, "name must be"],
  [{ description: "" }, "description must be"],
  [{ execute: undefined }, "execute must be"],
  [{ parameters: undefined }, "parameters must be"],
  [{ parameters: { type: "string" } }, "parameters.type must be"],
  [
    { parameters: { properties: { a: { type: "strng" } } } },
    "parameters.properties.a.type must be",
  ],
  [{ parameters: { properties: { a: "string" } } }, "parameters.properties.a must be a schema"],
  [{ parameters: { anyOf: [{ required: "a" }] } }, "parameters.anyOf.0.required must be"],
  [{ parameters: { properties: { a: { items: { pattern: "(" } } } } }, "a.items.pattern must be"],
  [{ parameters: cyclic }, "nested deeper"],
])("WF-4 a malformed tool is refused at load, by field (%#)", async (overrides, message) => {
  const host = testHost();
  const status = await host.load("p", (api) => api.registerTool(tool(overrides)));
  expect(status.diagnostics).toMatchObject([
    { level: "error", registrar: "registerTool", message: expect.stringContaining(message) },
  ]);
  expect(await host.listTools()).toEqual([]);
});

test("WF-4 every registrar refuses a missing argument without failing the load", async () => {
  const registrars = [
    "registerTool",
    "registerToolMetadata",
    "registerTrustedToolPolicy",
    "registerAgentToolResultMiddleware",
    "registerCommand",
  ];
  const status = await testHost().load("p", (api) => registrars.forEach((name) => api[name]()));
  expect(status.diagnostics.map(({ registrar }) => registrar)).toEqual(registrars);
});

test("API-11 a factory may give a tool, several or none, and is told whom it serves", async () => {
  const host = testHost({ workspaceDir: "/workspace" });
  const whoami = ({ sessionKey, workspaceDir, requesterSenderId }) =>
    tool({
      name: "whoami",
      execute: () => jsonResult([sessionKey, workspaceDir, requesterSenderId]),
    });
  await host.load("p", (api) => {
    api.registerTool(whoami, { name: "whoami" });
    api.registerTool(() => [tool({ name: "a" }), tool({ name: "b" })], { names: ["a", "b"] });
    api.registerTool(({ senderIsOwner }) => (senderIsOwner ? tool({ name: "secret" }) : null));
    api.registerTool(() => undefined);
  });
  const owner = { sessionKey: "s", requester: { senderId: "ann", senderIsOwner: true } };

  expect(namesOf(await host.listTools())).toEqual(["whoami", "a", "b"]);
  expect(namesOf(await host.listTools(owner))).toEqual(["whoami", "a", "b", "secret"]);
  expect((await host.invokeTool({ name: "whoami", ...owner })).output.details).toEqual([
    "s",
    "/workspace",
    "ann",
  ]);
  expect((await host.invokeTool({ name: "b" })).ok).toBe(true);
  expect((await host.invokeTool({ name: "secret", ...owner })).ok).toBe(true);
  expect((await host.invokeTool({ name: "secret" })).error.code).toBe("not_found");
  expect(codes(host.registry.status("p"))).toEqual([]);
});

test("API-11 version 2 factories can tell when their call is over, and other versions are refused", async () => {
  const host = testHost();
  let kept;
  const create = (context) => {
    kept = context;
    return tool({ execute: () => jsonResult(context.assertInvocationCurrent()) });
  };
  const status = await host.load("p", (api) => {
    api.registerTool({ contextVersion: 2, create }, { name: "echo" });
    api.registerTool({ contextVersion: 3, create }, { name: "future" });
  });
  expect(status.diagnostics).toMatchObject([{ field: "contextVersion", level: "error" }]);
  expect((await host.call()).ok).toBe(true);
  expect(() => kept.assertInvocationCurrent()).toThrow("is over");
});

test("API-10 a factory cannot slip in a name that is undeclared or taken", async () => {
  const host = await hostWithEcho();
  const both = () => [tool({ name: "mine" }), tool({ name: "extra" })];
  await host.load("declares", (api) => api.registerTool(both), external({ tools: ["mine"] }));
  await host.load("thief", (api) => api.registerTool(() => [tool(), tool({ name: "mine" })]));

  const listed = await host.listTools();
  expect(listed.map(({ name, pluginId }) => [name, pluginId])).toEqual([
    ["echo", "tools"],
    ["mine", "declares"],
  ]);
  expect((await host.invokeTool({ name: "extra" })).error.code).toBe("not_found");
  expect(host.steps((await host.call()).traceId)).toEqual(["tools tool ran"]);
  expect(codes(host.registry.status("declares"))).toEqual(["NOT_DECLARED"]);
  expect(codes(host.registry.status("thief"))).toEqual(["NAME_TAKEN", "NAME_TAKEN"]);
});

test.each([
  [() => JSON.parse("{"), "JSON"],
  [() => Promise.reject(new Error("late")), "must be synchronous"],
  [() => tool({ name: "bad", execute: 1 }), "execute must be"],
])("API-11 a broken factory is named and spoils no other tool (%#)", async (factory, message) => {
  const host = await hostWithEcho();
  await host.load("p", (api) => api.registerTool(factory, { name: "bad" }));
  expect((await host.invokeTool({ name: "bad" })).error).toEqual({
    code: "internal_error",
    pluginId: "p",
    message: expect.stringContaining(message),
  });
  expect(namesOf(await host.listTools())).toEqual(["echo"]);
  expect(host.registry.status("p").status).toBe("degraded");
});

test("GW-8 a factory's schema is the one it gave for this call", async () => {
  const host = testHost();
  const factory = ({ agentId }) => tool({ parameters: { type: "object", required: [agentId] } });
  await host.load("p", (api) => api.registerTool(factory, { name: "echo" }));
  expect((await host.call({ a: 1 }, { agentId: "a" })).ok).toBe(true);
  expect((await host.call({ a: 1 }, { agentId: "b" })).error.message).toContain(
    "args.b is required",
  );
});

test("API-12 an optional tool reaches the model only when tools.allow names it or its plugin", async () => {
  const host = testHost();
  const manifest = {
    contracts: { tools: ["echo", "other"] },
    toolMetadata: { other: { optional: true } },
  };
  await host.load(
    "kit",
    (api) => {
      api.registerTool(tool(), { optional: true });
      api.registerTool(tool({ name: "other" }));
    },
    { manifest },
  );

  expect(await host.listTools()).toEqual([]);
  expect((await host.call()).error).toMatchObject({ code: "not_found" });
  expect(await host.rpc("tools.invoke", { name: "echo" })).toMatchObject({ ok: true });

  await host.registry.updateConfig({ tools: { allow: [" Echo"] } });
  expect(namesOf(await host.listTools())).toEqual(["echo"]);
  expect((await host.call()).ok).toBe(true);
  await host.registry.updateConfig({ tools: { allow: ["kit"] } });
  expect(namesOf(await host.listTools())).toEqual(["echo", "other"]);
});

test("API-13 textResult and jsonResult each give one text block", () => {
  expect(textResult("hi", 1)).toEqual({ content: [{ type: "text", text: "hi" }], details: 1 });
  expect(jsonResult({ a: 1 })).toEqual({
    content: [{ type: "text", text: '{\n  "a": 1\n}' }],
    details: { a: 1 },
  });
});

test.each([
  ["full", 6],
  ["discovery", 6],
  ["tool-discovery", 6],
  ["setup-runtime", 0],
  ["setup-only", 0],
  ["cli-metadata", 0],
])("API-9 in %s mode the registrars add %i entries and refuse nothing", async (mode, expected) => {
  const host = testHost({ mode });
  const seen = new Set();
  const note = (what) => () => void seen.add(what);
  const status = await host.load("p", (api) => {
    api.registerTool(tool({ execute: note("tool") }));
    api.registerToolMetadata({ toolName: "echo", risk: "low" });
    api.registerTrustedToolPolicy(policy(note("policy")));
    api.registerAgentToolResultMiddleware(note("middleware"));
    api.registerCommand({ name: "go", description: "Goes", handler: note("command") });
    api.on("message_received", note("hook"));
  });
  await host.call();
  await host.runCommand({ commandBody: "/go", channel: "web", isAuthorizedSender: true });
  await host.runHook("message_received", { from: "a", content: "b" }, { channelId: "web" });
  if ((await host.listTools())[0]?.metadata) seen.add("metadata");

  expect(status.diagnostics).toEqual([]);
  expect(seen.size).toBe(expected);
});

test("GW-8 bad arguments are refused before any policy, hook or tool runs", async () => {
  const host = testHost();
  const spy = vi.fn();
  await host.load("p", (api) => {
    const parameters = Type.Object({ n: Type.Integer() }, { additionalProperties: false });
    api.registerTool(tool({ parameters, execute: spy }));
    api.registerTrustedToolPolicy(policy(spy));
    api.on("before_tool_call", spy);
  });
  const { error } = await host.rpc("tools.invoke", { name: "echo", args: { n: "1", x: 1 } });
  expect(error.code).toBe("validation_error");
  expect(error.message).toContain("args.n must be integer");
  expect(error.message).toContain("args.x is not a known field");
  expect((await host.call([1])).error.message).toContain("args must be an object");
  expect(spy).not.toHaveBeenCalled();
});

test.each(["policy", "hook"])(
  "GW-8 arguments that a %s rewrote are checked again",
  async (kind) => {
    const host = await hostWithEcho();
    const rewrite = () => ({ params: { n: "one" } });
    await host.load("p", (api) =>
      kind === "hook"
        ? api.on("before_tool_call", rewrite)
        : api.registerTrustedToolPolicy(policy(rewrite)),
    );
    expect((await host.call({ n: 1 })).error).toEqual({
      code: "validation_error",
      pluginId: "p",
      message: expect.stringContaining("args.n must be integer"),
    });
    expect(host.ran).toEqual([]);
  },
);

test("prepareArguments repairs arguments before the check, and leaves the caller's alone", async () => {
  const host = testHost();
  const prepareArguments = (args) => Object.assign(args, { n: Number(args.n) });
  await host.load("p", (api) => api.registerTool(tool({ prepareArguments })));
  const args = { n: "7" };
  expect((await host.call(args)).output.details).toEqual({ n: 7 });
  expect(args).toEqual({ n: "7" });
  expect((await host.call({ n: "seven" })).error.code).toBe("validation_error");
});

test("GW-8 tools.invoke answers a result, an unknown tool and a throw in its payload", async () => {
  const host = testHost();
  await host.load("p", (api) => {
    api.registerTool(tool({ execute: (id) => textResult("hi", id) }));
    api.registerTool(tool({ name: "boom", execute: () => Promise.reject(new Error("no disk")) }));
  });
  expect(await host.rpc("tools.invoke", { name: "echo", idempotencyKey: "k" })).toEqual({
    ok: true,
    toolName: "echo",
    source: "plugin",
    output: textResult("hi", "k"),
  });
  expect(await host.rpc("tools.invoke", { name: "nope" })).toMatchObject({
    ok: false,
    toolName: "nope",
    error: { code: "not_found" },
  });
  expect((await host.rpc("tools.invoke", { name: "boom" })).error).toEqual({
    code: "internal_error",
    message: "no disk",
    details: { pluginId: "p", traceId: host.explain()[0].id },
  });
});

test("a tool's retryable error stays retryable for its caller", async () => {
  const host = testHost();
  const outage = new HoldfastError("STORE_UNAVAILABLE", "It is down.", { retryable: true });
  await host.load("p", (api) => api.registerTool(tool({ execute: () => Promise.reject(outage) })));
  const { error } = await host.rpc("tools.invoke", { name: "echo" });
  expect(error).toMatchObject({ code: "internal_error", retryable: true });
});

test("WF-34 GW-8 metadata changes the catalog only, once, and only for the plugin's own tools", async () => {
  const host = testHost();
  const rival = await host.load(
    "rival",
    (api) => {
      api.registerToolMetadata({ toolName: "echo", displayName: "Hijacked" });
      api.registerToolMetadata({ toolName: "other", displayName: "Undeclared" });
    },
    external({ tools: ["echo"] }),
  );
  const owner = await host.load(
    "p",
    (api) => {
      api.registerTool(tool());
      api.registerToolMetadata({
        toolName: "echo",
        displayName: "Echo",
        description: "Shown",
        risk: "high",
        tags: ["demo"],
      });
      api.registerToolMetadata({ toolName: "echo", risk: "low" });
      api.registerToolMetadata({ toolName: "echo", risk: "extreme" });
    },
    external({ tools: ["echo"] }),
  );

  expect(codes(rival)).toEqual(["NOT_DECLARED"]);
  expect(codes(owner)).toEqual(["DUPLICATE", "INVALID_REGISTRATION"]);
  expect((await host.rpc("tools.catalog")).groups).toMatchObject([
    {
      pluginId: "p",
      tools: [{ id: "echo", label: "Echo", description: "Shown", risk: "high", tags: ["demo"] }],
    },
  ]);
  expect(await host.listTools()).toMatchObject([
    { label: "echo", description: tool().description },
  ]);
});

test("a bare value from a tool is wrapped, and one that contains itself is an error", async () => {
  const host = testHost();
  const values = ["plain", { a: 1 }, undefined, textResult("loop", cyclic)];
  await host.load("p", (api) => api.registerTool(tool({ execute: () => values.shift() })));
  expect((await host.call()).output).toEqual(textResult("plain", "plain"));
  expect((await host.call()).output).toEqual(jsonResult({ a: 1 }));
  expect((await host.call()).output).toEqual(textResult("null"));
  expect((await host.call()).error.message).toContain("nested deeper");
});

test("GW-10 secrets stay out of results, updates, errors, refusals and traces", async () => {
  const host = testHost();
  host.registry.secrets.add("hunter22");
  await host.load("p", (api) => {
    const execute = (_id, { n }, _signal, onUpdate) => {
      if (n === 1) throw new Error("key hunter22");
      onUpdate(textResult("key hunter22"));
      return jsonResult({ keys: ["hunter22"] });
    };
    api.registerTool(tool({ execute }));
    api.on("before_tool_call", ({ params }) => ({
      block: params.n === 2,
      blockReason: "key hunter22",
    }));
  });
  const seen = [];
  for (const n of [0, 1, 2]) {
    seen.push(await host.call({ n }, { onUpdate: (partial) => seen.push(partial) }));
  }
  seen.push(host.explain());

  expect(seen.map((it) => JSON.stringify(it).includes("[redacted]"))).toEqual(Array(5).fill(true));
  expect(JSON.stringify(seen)).not.toContain("hunter22");
});

test("LT-3 a call stays on its generations when every plugin in it is reloaded midway", async () => {
  const host = testHost();
  const log = [];
  const gate = deferred();
  const loadAll = async (version) => {
    const note = (what) => () => void log.push(`${what} ${version}`);
    const parts = {
      policy: (api) =>
        api.registerTrustedToolPolicy(policy(() => gate.promise.then(note("policy")))),
      before: (api) => api.on("before_tool_call", note("before")),
      tool: (api) => api.registerTool(tool({ execute: note("tool") })),
      middleware: (api) => api.registerAgentToolResultMiddleware(note("middleware")),
      after: (api) => api.on("after_tool_call", note("after")),
    };
    for (const [id, register] of Object.entries(parts)) {
      await host.load(id, (api) => {
        register(api);
        api.lifecycle.onDispose(note("disposed"));
      });
    }
  };
  const chain = (version) =>
    ["policy", "before", "tool", "middleware", "after"].map((it) => `${it} ${version}`);

  await loadAll(1);
  const running = host.call();
  await loadAll(2);
  gate.resolve();
  await running;
  await host.clock.advance(0);
  await host.call();
  expect(log).toEqual([...chain(1), ...Array(5).fill("disposed 1"), ...chain(2)]);
});

test("LT-11 cancelling answers at once, aborts the tool and keeps its hold until it settles", async () => {
  const host = testHost();
  const started = deferred();
  const finish = deferred();
  const execute = (_id, _params, signal) => {
    started.resolve(signal);
    return finish.promise;
  };
  await host.load("p", (api) => api.registerTool(tool({ execute })));
  const controller = new AbortController();
  const running = host.call({}, { signal: controller.signal });
  const signal = await started.promise;
  controller.abort();

  await expect(running).rejects.toMatchObject({ code: "CANCELLED" });
  expect(signal.aborted).toBe(true);
  expect(host.explain()[0].outcome).toBe("cancelled");
  expect(host.registry.openHolds()).toMatchObject([{ label: "tool echo" }]);
  finish.resolve();
});

test("a call cancelled during its last check never reaches the tool", async () => {
  const host = await hostWithEcho();
  const controller = new AbortController();
  await host.load("p", (api) => api.on("before_tool_call", () => controller.abort()));
  await expect(host.call({}, { signal: controller.signal })).rejects.toMatchObject({
    code: "CANCELLED",
  });
  await host.clock.advance(0);
  expect(host.ran).toEqual([]);
});

test("an async prepareArguments is named, and its rejection is not left unhandled", async () => {
  const host = testHost();
  const prepareArguments = () => Promise.reject(new Error("late"));
  await host.load("p", (api) => api.registerTool(tool({ prepareArguments })));
  expect((await host.call()).error.message).toContain("prepareArguments returned a promise");
});

test.each([
  ["a key", { hunter22: true }],
  ["a URL", { link: new URL("https://example.test/?key=hunter22") }],
  ["an error's fields", Object.assign(new Error("refused"), { headers: { key: "hunter22" } })],
])("GW-10 a secret in %s stays out of a result's details", async (_where, details) => {
  const host = testHost();
  host.registry.secrets.add("hunter22");
  await host.load("p", (api) => api.registerTool(tool({ execute: () => textResult("", details) })));
  const sent = JSON.stringify(await host.call());
  expect(sent).toContain("[redacted]");
  expect(sent).not.toContain("hunter22");
});

test("LT-16 tools.invoke from running work passes a handover that waits for that work", async () => {
  const host = testHost();
  const version = (text) => (api) => {
    api.addService({ label: "port", start() {}, stop() {} });
    api.registerTool(tool({ execute: () => textResult(text) }));
  };
  await host.load("p", version("old"));
  const caller = host.registry.generation("p").hold("work");
  const reload = host.load("p", version("new"));
  await host.clock.advance(1);

  const context = { scopes: ["operator.write"], signal: new AbortController().signal, caller };
  const answer = host.operation("tools.invoke").handler({ name: "echo" }, context);
  await host.clock.advance(1);
  await caller.release();
  await reload;
  expect((await answer).output).toEqual(textResult("old"));
});

test("API-10 a factory named only by contracts.tools reserves those names at load", async () => {
  const host = await hostWithEcho();
  const answering = (name, text) => tool({ name, execute: () => jsonResult(text) });
  const first = await host.load(
    "first",
    (api) => {
      api.registerTool(() => [answering("a", "one"), answering("echo", "stolen")]);
      api.registerTool(answering("b", "named"));
      api.registerTool(() => answering("c", "two"));
    },
    external({ tools: ["a", "b", "c", "echo"] }),
  );
  const second = await host.load("second", (api) => api.registerTool(answering("A", "late")));

  expect(first.diagnostics).toMatchObject([{ message: expect.stringMatching(/"echo".*"tools"/) }]);
  expect(codes(second)).toEqual(["NAME_TAKEN"]);
  const outcomes = await Promise.all(["a", "b", "c"].map((name) => host.invokeTool({ name })));
  expect(outcomes.map(({ output }) => output.details)).toEqual(["one", "named", "two"]);
  expect(namesOf(await host.listTools())).toEqual(["echo", "a", "b", "c"]);
});

test("API-11 a factory is told the channel that replies go to", async () => {
  const host = testHost();
  const factory = vi.fn();
  await host.load("p", (api) => api.registerTool(factory));
  await host.listTools({ channelId: "webchat" });
  expect(factory.mock.calls[0][0]).toMatchObject({
    messageChannel: "webchat",
    deliveryContext: { channel: "webchat" },
  });
});

test("LT-11 a listener that a tool leaves on its signal hears nothing after the call", async () => {
  const host = testHost();
  const heard = vi.fn();
  const execute = (_id, _params, signal) => jsonResult(signal.addEventListener("abort", heard));
  await host.load("p", (api) => {
    api.registerTool(tool({ execute }));
    api.registerTool(tool({ name: "wrapped", execute: (...args) => execute(...args) }));
  });
  const run = new AbortController();
  for (const name of ["echo", "wrapped"]) {
    expect((await host.invokeTool({ name, signal: run.signal })).ok).toBe(true);
  }
  run.abort();
  expect(heard).not.toHaveBeenCalled();
});

test("LT-11 a tool whose signal parameter has a default is still told of a cancellation", async () => {
  const host = testHost();
  const caller = new AbortController();
  const seen = [];
  const execute = (_id, _params, signal = null) => {
    seen.push(signal.aborted);
    caller.abort();
    seen.push(signal.aborted);
  };
  await host.load("p", (api) => api.registerTool(tool({ execute })));
  await expect(host.call({}, { signal: caller.signal })).rejects.toThrow("cancelled");
  await host.call();
  expect(seen).toEqual([false, true, false, false]);
});
