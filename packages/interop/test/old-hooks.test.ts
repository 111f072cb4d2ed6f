import { expect, test, vi } from "vitest";
import { openclawPlugin } from "./support.js";

async function loaded(body: string) {
  const source = `export default (api) => {
    const say = (event) => api.logger.info(JSON.stringify(event));
    ${body}
  };`;
  const plugin = await openclawPlugin({ "index.ts": source });
  const status = await plugin.load();
  return { ...plugin, status, heard: () => plugin.logged.map((line) => JSON.parse(line)) };
}

const TURN = { prompt: "Hello", messages: [], context: { sessionKey: "agent:main:main" } };

test("IO-1 before_agent_start adds to the prompt, in order of priority", async () => {
  const { tools } = await loaded(`
    api.on("before_prompt_build", () => ({ prependContext: "second" }));
    api.on("before_agent_start", ({ prompt }) => ({ prependContext: prompt + "?", modelOverride: "x" }), { priority: 1 });`);
  expect((await tools.preparePrompt(TURN)).prompt).toBe("Hello?\n\nsecond\n\nHello");
});

test("IO-2 registerHook fires at a generation's start and stop, also from a spread api", async () => {
  const { registry, heard } = await loaded(`({ ...api }).registerHook("gateway", say);`);
  expect(heard()).toMatchObject([{ type: "gateway", action: "startup", context: { cfg: {} } }]);
  await registry.unload("demo");
  expect(heard().map(({ action }) => action)).toEqual(["startup", "shutdown"]);
});

test("IO-2 each event fires for its own cause alone", async () => {
  const { tools, heard } = await loaded(`
    api.registerHook(["command:new", "message:received"], say, { name: "both" });
    api.registerHook("command:reset", say, { register: false });`);
  const ids = { sessionId: "s1", sessionKey: "agent:main:a" };
  for (const reason of ["deleted", "reset", "new"] as const) {
    await tools.runHook("session_end", { ...ids, messageCount: 0, reason }, ids);
  }
  await tools.runHook("message_received", { from: "ada", content: "Hi" }, { channelId: "web" });
  expect(heard()).toMatchObject([
    { action: "new", sessionKey: ids.sessionKey, context: { sessionEntry: { sessionId: "s1" } } },
    { type: "message", context: { from: "ada", content: "Hi", channelId: "web" } },
  ]);
});

test("IO-2 the files that agent:bootstrap adds reach the system prompt", async () => {
  const { tools } = await loaded(`api.registerHook("agent:bootstrap", ({ context }) => {
    context.bootstrapFiles = [
      ...context.bootstrapFiles,
      { name: "RULES.md", content: "Be brief." },
      { name: "GONE.md", content: "Old.", missing: true },
    ];
  });`);
  expect((await tools.preparePrompt(TURN)).appendSystemContext).toBe("## RULES.md\n\nBe brief.");
});

test("IO-2 an event that never fires is a warning, and a bad handler is refused", async () => {
  const { status } = await loaded(`
    api.registerHook(["message:sent", "before_tool_call"], say);
    api.registerHook("gateway");`);
  expect(status.diagnostics).toMatchObject([
    {
      code: "UNKNOWN_HOOK",
      registrar: "registerHook",
      message: expect.stringContaining("message:sent"),
    },
    { code: "UNKNOWN_HOOK", remedy: expect.stringContaining("api.on") },
    { code: "INVALID_REGISTRATION", field: "handler" },
  ]);
});

test("IO-5 onAgentEvent hears a run's events until it is unsubscribed", async () => {
  const { tools, logged } = await loaded(`
    const { onAgentEvent } = api.runtime.events;
    const stop = onAgentEvent(({ seq }) => (say(seq), stop()));
    onAgentEvent(({ data }) => data.phase === "end" && say(0));`);
  for (const phase of ["start", "end"]) {
    tools.emitEvent({ runId: "run", stream: "lifecycle", data: { phase } });
  }
  await vi.waitFor(() => expect(logged).toEqual(["1", "0"]));
});
