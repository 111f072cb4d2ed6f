import { setImmediate } from "node:timers/promises";
import { textResult } from "@holdfast/agent-hooks";
import { deferred } from "@holdfast/registry-core";
import { expect, test, vi } from "vitest";
import { manualClock } from "../../../test-support/clock.js";
import { MODEL_API_KEY } from "../../../test-support/model-server.js";
import { calls, PIXEL, replies, testHost, tool } from "./support.js";

const text = (value: string) => [{ type: "text", text: value }];
const untilAborted = (_id, _args, signal) =>
  new Promise((_done, fail) => signal.addEventListener("abort", () => fail(signal.reason)));

test("a turn streams, records its tool steps, and gives the reply apart", async () => {
  const toolCalls = [{ name: "greet", id: "c1", args: { who: "Ada" } }];
  const script = replies({ text: "Wait", toolCalls }, { text: ["Hi ", "Ada"] });
  const host = await testHost(script, { model: "scripted/org/m", systemPrompt: "Be kind" });
  const seen = vi.fn();
  await host.load((api) => {
    api.registerTool(tool("greet"));
    api.on("before_tool_call", (_event, { requester }) => void seen(requester));
    api.on("before_prompt_build", (_event, context) => void seen(context));
  });

  const outcome = await host.turn({ images: [PIXEL] });

  expect(outcome).toMatchObject({ status: "ok", text: "Hi Ada", usage: { total: 30 } });
  expect(outcome.deltas).toEqual(["Wait", "Hi ", "Ada"]);
  const call = { type: "toolCall", id: "c1", name: "greet", arguments: { who: "Ada" } };
  expect(outcome.steps).toMatchObject([
    [
      { role: "assistant", content: [...text("Wait"), call] },
      { role: "toolResult", toolCallId: "c1", content: text("greet ran"), isError: false },
    ],
  ]);
  expect(host.hooks.explain(outcome.steps[0][1].traceId)).toHaveLength(1);
  expect(host.requests[0]).toMatchObject({
    model: "org/m",
    messages: [{ content: "Be kind" }, { content: [{ text: "Hello" }, { type: "image_url" }] }],
  });
  expect(host.headers[0].authorization).toBe(`Bearer ${MODEL_API_KEY}`);
  expect(seen.mock.calls.flat()).toMatchObject([
    { workspaceDir: "/workspace", modelProviderId: "scripted", modelId: "org/m", trigger: "user" },
    { channel: "webchat", senderIsOwner: true },
  ]);
});

test("WF-8 a retry sees the same injections, and repeats no tool or hook", async () => {
  const busy = (status) => ({ status, headers: { "retry-after": "0" } });
  const host = await testHost(replies(busy(429), calls("greet"), busy(500), { text: "Done" }));
  const greet = vi.fn(() => textResult("Hi"));
  const prepare = vi.fn();
  await host.load((api) => {
    api.registerTool(tool("greet", greet));
    api.on("agent_turn_prepare", prepare);
  });
  const injections = [{ id: "1", pluginId: "p", text: "Note", placement: "prepend_context" }];

  expect(await host.turn({ injections })).toMatchObject({ status: "ok", text: "Done" });

  const prompts = host.requests.map(({ messages }) => messages[0].content);
  expect(prompts).toEqual(Array(4).fill("Note\n\nHello"));
  expect(greet).toHaveBeenCalledOnce();
  expect(prepare).toHaveBeenCalledOnce();
});

test("a retry waits as long as Retry-After says", async () => {
  const timers = vi.spyOn(globalThis, "setTimeout");
  const busy = { status: 429, headers: { "retry-after": "0.123" } };
  const host = await testHost(replies(busy, { text: "Done" }));
  expect((await host.turn()).text).toBe("Done");
  expect(timers.mock.calls.map(([, ms]) => ms)).toContain(123);
  timers.mockRestore();
});

test("an abort keeps the text that had streamed", async () => {
  const host = await testHost(replies({ text: "Half", fault: "stall" }));
  const stop = new AbortController();
  const outcome = await host.turn({ signal: stop.signal, onText: () => stop.abort("user") });
  expect(outcome).toMatchObject({ status: "aborted", text: "Half", steps: [] });
  expect(host.dataOf("lifecycle")).toMatchObject([{}, { phase: "end", aborted: true }]);
});

test("a turn that is aborted already asks no model", async () => {
  const host = await testHost(replies({ text: "Done" }));
  expect((await host.turn({ signal: AbortSignal.abort() })).status).toBe("aborted");
  expect(host.requests).toEqual([]);
});

test("an abort cancels a running tool, and records the calls of its step", async () => {
  const host = await testHost(replies(calls("greet", "slow")));
  const stop = new AbortController();
  await host.load((api) => {
    api.registerTool(tool("greet"));
    api.registerTool(tool("slow", untilAborted));
  });
  host.registry.onBroadcast(({ payload }) => payload.data.phase === "result" && stop.abort());

  const { status, steps } = await host.turn({ signal: stop.signal });

  expect(status).toBe("aborted");
  expect(steps).toMatchObject([
    [{ role: "assistant" }, { content: text("greet ran") }, { toolName: "slow", isError: true }],
  ]);
});

test.each([
  ["resolves", 1, () => {}],
  ["aborts the turn", 0, (stop) => stop.abort()],
  ["rejects", 0, () => Promise.reject(new Error("The store is down."))],
])("WF-60 if the check before a tool %s, the tool runs %i times", async (_how, times, check) => {
  const host = await testHost(replies(calls("greet"), { text: "Done" }));
  const greet = vi.fn(() => textResult("Hi"));
  await host.load((api) => api.registerTool(tool("greet", greet)));
  const stop = new AbortController();
  async function beforeTool() {
    await setImmediate();
    await check(stop);
  }
  await host.turn({ signal: stop.signal, beforeTool });
  expect(greet).toHaveBeenCalledTimes(times);
});

test("the step limit says so", async () => {
  const host = await testHost(replies(calls("greet")), { maxSteps: 2 });
  await host.load((api) => api.registerTool(tool("greet")));
  const { error, steps } = await host.turn();
  expect(error).toEqual({ code: "STEP_LIMIT", message: expect.stringContaining("maxSteps") });
  expect([steps.length, host.requests.length]).toEqual([2, 2]);
  expect(host.phases()).toEqual(["start", "error"]);
});

test("a turn that a tool ends is no error, and its text is recorded only as the reply", async () => {
  const host = await testHost(replies({ text: "Bye", ...calls("finish") }), { maxSteps: 1 });
  await host.load((api) =>
    api.registerTool(tool("finish", () => ({ ...textResult("Over"), terminate: true }))),
  );
  const outcome = await host.turn();
  expect(outcome).toMatchObject({ status: "ok", text: "Bye" });
  expect(outcome.steps[0][0].content).toMatchObject([{ type: "toolCall" }]);
});

test("a tool that outlasts the turn's limit is named", async () => {
  const started = deferred();
  const clock = manualClock();
  const host = await testHost(replies(calls("slow")), { timeoutSeconds: 5 }, { clock });
  const slow = (...args) => (started.resolve(), untilAborted(...args));
  await host.load((api) => api.registerTool(tool("slow", slow)));

  const outcome = host.turn();
  await started.promise;
  await clock.advance(5000);

  const message = expect.stringMatching(/tool "slow".*timeoutSeconds/);
  expect((await outcome).error).toEqual({ code: "RUN_TIMEOUT", message });
});

test("a step that cannot be recorded ends the turn", async () => {
  const host = await testHost(replies(calls("greet")));
  await host.load((api) => api.registerTool(tool("greet")));
  const { error } = await host.turn({ onStep: () => Promise.reject(new Error("Disk full")) });
  expect(error.message).toContain("Disk full");
  expect(host.requests).toHaveLength(1);
});

test("arguments that are not JSON are a tool error, and leave a usable history", async () => {
  const broken = { toolCalls: [{ name: "greet", args: '{"who":' }] };
  const host = await testHost(replies(broken, { text: "Done" }));
  await host.load((api) => api.registerTool(tool("greet")));
  const { status, steps } = await host.turn();
  expect(status).toBe("ok");
  expect(steps[0][0].content[0].arguments).toEqual({});
  expect(steps[0][1].isError).toBe(true);
});

test("a history with unpaired calls and results is repaired", async () => {
  const host = await testHost(replies({ text: "Done" }));
  const call = (id) => ({ type: "toolCall", id, name: "greet", arguments: {} });
  const result = (toolCallId, content) => ({ role: "toolResult", toolCallId, content });
  const history = [
    result("cut-off", text("Orphan")),
    { role: "user", content: text("Earlier") },
    { role: "assistant", content: [] },
    { role: "assistant", content: [call("a"), call("b")] },
    result("a", [...text("Shot"), PIXEL]),
  ];

  expect(await host.turn({ history })).toMatchObject({ status: "ok", text: "Done" });

  expect(host.requests[0].messages).toMatchObject([
    { role: "user", content: "Earlier" },
    { role: "assistant" },
    { tool_call_id: "a", content: expect.stringContaining("Shot") },
    { tool_call_id: "b", content: expect.stringContaining("before this call gave a result") },
    { role: "user", content: [{ type: "text" }, { type: "image_url" }] },
    { role: "user", content: "Hello" },
  ]);
});

test("an image's data is never fetched as a URL", async () => {
  const host = await testHost(replies({ text: "Done" }));
  const outcome = await host.turn({ images: [{ ...PIXEL, data: `${host.baseUrl}/image` }] });
  expect(outcome.status).toBe("ok");
  expect(host.requests[0].messages[0].content[1].image_url.url).toMatch(/^data:/);
});

test("WF-10 a heartbeat's hook is told the heartbeat's name", async () => {
  const host = await testHost(replies({ text: "Done" }));
  const beat = vi.fn();
  await host.load((api) => api.on("heartbeat_prompt_contribution", beat));

  await host.turn({ trigger: "heartbeat", jobId: "hourly" });

  expect(beat.mock.calls[0][0]).toMatchObject({ heartbeatName: "hourly" });
});

test("a schema that leaves its type implicit reaches the provider as an object's", async () => {
  const host = await testHost(replies({ text: "Done" }));
  await host.load((api) => api.registerTool({ ...tool("bare"), parameters: {} }));

  await host.turn();

  expect(host.requests[0].tools[0].function.parameters).toEqual({ type: "object", properties: {} });
});

test("an image that is not base64 reaches neither the model nor the transcript", async () => {
  const host = await testHost(replies(calls("draw"), { text: "Done" }));
  const content = [{ ...PIXEL, data: `data:image/png;base64,${PIXEL.data}` }];
  await host.load((api) => api.registerTool(tool("draw", () => ({ content }))));

  const { steps } = await host.turn();

  expect(host.requests[1].messages.at(-1).content).toContain("must give its data as base64");
  expect(steps[0][1].content).toMatchObject([{ type: "text" }]);
});
