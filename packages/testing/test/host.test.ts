import { existsSync, readdirSync } from "node:fs";
import { Server, Socket } from "node:net";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { deferred } from "@holdfast/registry-core";
import { createTestHost } from "@holdfast/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { example } from "../../../test-support/examples.js";
import { tempDir, writeFiles } from "../../../test-support/files.js";
import { failureOf, folderFiles, never, plugin, tool } from "./support.js";

const word = (text) => plugin((api) => api.registerGatewayMethod("demo.word", () => text));
const asking = plugin((api) => {
  api.registerTool(tool("wipe", () => "wiped"));
  api.on("before_tool_call", () => ({ requireApproval: { title: "Wipe?", description: "All" } }));
});
const scheduling = plugin((api) =>
  api.registerService({
    id: "daily",
    start: () =>
      api.session.workflow.scheduleSessionTurn({
        sessionKey: "main",
        message: "Report",
        cron: "*/20 * * * *",
        tz: "UTC",
      }),
  }),
);

test("TK-1 loads folders of every format", async () => {
  const folders = ["plugins/notes", "plugins/word-count", "picloom/blur"].map((it) => example(it));
  await using host = await createTestHost({
    plugins: [pathToFileURL(folders[0]), ...folders.slice(1)],
  });

  expect(host.registry.plugins().map(({ id, status }) => [id, status])).toEqual([
    ["notes", "active"],
    ["word-count", "active"],
    ["example.blur", "active"],
  ]);
  await host.invokeTool("note_add", { text: "Milk" });
  expect((await host.invokeTool("note_list")).text).toContain("Milk");
  expect((await host.invokeTool("word_count", { text: "a b c" })).text).toContain("3");
  expect(await host.invokeTool("note_add")).toMatchObject({ error: { code: "validation_error" } });
});

test("TK-1 gives a plugin its config, from its entry or the host's, over the defaults", async () => {
  const configSchema = { type: "object", properties: { c: { type: "number", default: 3 } } };
  const body = `api.registerGatewayMethod("demo.config", () => api.pluginConfig);`;
  await using host = await createTestHost({
    plugins: [{ plugin: tempDir(folderFiles(body, { configSchema })), config: { a: 1 } }],
    config: { plugins: { entries: { demo: { config: { b: 2 } } } } },
  });
  expect(await host.call("demo.config")).toEqual({ a: 1, b: 2, c: 3 });

  await host.reload("demo", { config: { c: 4 } });
  await expect(host.reload("demo", { config: { c: "x" } })).rejects.toThrow(/config\.c/);
  await host.reload("demo");
  expect(await host.call("demo.config")).toEqual({ c: 4 });
});

test("TK-2 a failed load throws with the diagnostics of every plugin", async () => {
  const throwing = plugin(() => expect.fail("no engine"), "first");
  const broken = tempDir(folderFiles("const = ;"));
  const error = await failureOf(createTestHost({ plugins: [throwing, broken] }));

  expect(error.code).toBe("REGISTER_FAILED");
  expect(error.message).toMatch(/\[first\].*no engine[^]*\[demo\].*index\.ts:2/);
  expect(error.diagnostics.map(({ pluginId }) => pluginId)).toEqual(["first", "demo"]);
});

test("TK-2 so does that of a plugin which the config names", async () => {
  const config = { plugins: { load: { paths: [tempDir(folderFiles("const = ;"))] } } };
  await expect(createTestHost({ config })).rejects.toThrow(/index\.ts:2/);
});

test("a plugin's dependency gets the host's modules", async () => {
  const dir = tempDir({
    ...folderFiles(""),
    "index.ts": `export { default } from "helper";`,
    "node_modules/helper/package.json": `{ "type": "module", "main": "index.js" }`,
    "node_modules/helper/index.js": `import { definePlugin } from "@holdfast/registry-core";
      const register = (api) => api.registerGatewayMethod("demo.word", () => "helped");
      export default definePlugin({ id: "demo", register });`,
  });
  await using host = await createTestHost({ plugins: [dir] });
  expect(await host.call("demo.word")).toBe("helped");
});

test("the framework's fake timers do not stop it", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  await using host = await createTestHost({ model: ["Hi"] });
  await host.clock.advance(1000);
  expect((await host.turn("Hello")).text).toBe("Hi");
});

test("TK-2 a missing grant fails the load, unless that is allowed", async () => {
  await expect(createTestHost({ plugins: [scheduling] })).rejects.toThrow(/GRANT_MISSING/);
  await using host = await createTestHost({ plugins: [scheduling], allowDegraded: true });
  expect(host.diagnostics("demo")).toMatchObject([{ code: "GRANT_MISSING" }]);
});

test.each([
  [{ plugins: ["no-such-folder"] }, /no plugin folder/],
  [{ plugins: [{ default: word("a") }] }, /neither a folder nor a definition/],
  [{ plugins: [word("a"), word("b")] }, /listed twice/],
  [{ plugins: [{ plugin: word("a"), grant: [] }] }, /the key "grant"/],
  [{ now: "soon" }, /no time/],
  [{ model: [{ reply: "Hi" }] }, /no reply of a model/],
])("names a mistake in its options: %j", async (options, message) => {
  await expect(createTestHost(options)).rejects.toThrow(message);
});

test("TK-3 a turn takes hooks, the model and tools, and the model's requests are kept", async () => {
  const helper = plugin((api) => {
    api.registerTool(tool("add", ({ a, b }) => a + b));
    api.on("before_prompt_build", () => ({ prependContext: "Be brief." }));
  });
  await using host = await createTestHost({
    plugins: [{ plugin: helper, hooks: { allowConversationAccess: true } }],
    config: { agents: { defaults: { systemPrompt: "You add." } } },
  });
  host.model.script({ tool: "add", args: { a: 1, b: 2 } }, ({ messages }) => messages.at(-1).text);

  expect(await host.turn("1 + 2?")).toMatchObject({
    status: "ok",
    text: "3",
    toolCalls: [{ name: "add", args: { a: 1, b: 2 }, text: "3", isError: false }],
  });
  const [first] = host.model.requests;
  expect(first).toMatchObject({ system: "You add.", tools: ["add"] });
  expect(first.prompt).toMatch(/^Be brief\.\s+1 \+ 2\?$/);
  expect(host.model.remaining).toBe(0);
});

test("TK-3 a scripted error ends the turn, and its retries take no step", async () => {
  await using host = await createTestHost({ model: [{ error: "Slow down", status: 429 }, "Fine"] });
  expect(await host.turn("Hi")).toMatchObject({ status: "error", errorCode: "MODEL_RATE_LIMITED" });
  expect((await host.turn("Again")).text).toBe("Fine");
});

test("TK-4 a turn rejects if the script has ended or throws", async () => {
  await using host = await createTestHost();
  await expect(host.turn("Hello")).rejects.toThrow(/no step left for request 1.*"Hello"/);
  host.model.script(() => expect.fail("wrong prompt"));
  await expect(host.turn("Hello")).rejects.toThrow(/wrong prompt/);
});

test("TK-5 the clock fires a schedule, and waits for its turns", async () => {
  await using host = await createTestHost({
    plugins: [{ plugin: scheduling, grants: ["schedule"] }],
    model: ["One", "Two"],
  });
  await host.clock.advance(20 * 60_000 - 1);
  expect(host.model.requests).toEqual([]);
  await host.clock.advance(20 * 60_000 + 1);

  const { entries } = await host.call("cron.runs");
  expect(entries.map(({ status }) => status)).toEqual(["ok", "ok"]);
});

test("TK-4 a scheduled turn with no script left fails the close", async () => {
  const host = await createTestHost({ plugins: [{ plugin: scheduling, grants: ["schedule"] }] });
  await host.clock.advance(20 * 60_000);
  await expect(host.close()).rejects.toThrow(/no step left/);
});

test.each([
  ["before it answers", never],
  ["within its answer", { text: ["Well", never()] }],
])("TK-5 the clock times out a model that stalls %s", async (_, step) => {
  await using host = await createTestHost({ model: [step] });
  const turn = host.turn("Hi");
  await host.clock.advance(900_000);
  expect((await turn).errorCode).toBe("RUN_TIMEOUT");
});

test("TK-5 the clock expires stored state", async () => {
  const cache = plugin((api) => {
    const store = () => api.runtime.state.openKeyedStore({ namespace: "cache", maxEntries: 9 });
    api.registerTool(tool("put", () => store().register("key", "kept", { ttlMs: 1000 })));
    api.registerTool(tool("get", () => store().lookup("key")));
  });
  await using host = await createTestHost({ plugins: [cache], now: "2030-05-01T00:00:00Z" });
  await host.invokeTool("put");
  await host.clock.advance(999);
  expect((await host.invokeTool("get")).text).toBe("kept");
  await host.clock.advance(1);
  expect((await host.invokeTool("get")).text).toBe("undefined");
  expect(host.clock.now()).toBe(Date.UTC(2030, 4, 1, 0, 0, 1));
});

test("an approval is allowed, denied or left to expire", async () => {
  await using host = await createTestHost({ plugins: [asking] });
  host.model.script({ tool: "wipe" }, "Done");
  const turn = host.turn("Wipe it");
  expect((await host.answerApproval("allow-once")).request.title).toBe("Wipe?");
  expect((await turn).toolCalls).toMatchObject([{ text: "wiped" }]);

  const denied = host.invokeTool("wipe");
  await host.answerApproval("deny");
  expect((await denied).ok).toBe(false);

  const expired = host.invokeTool("wipe");
  await host.nextApproval();
  await host.clock.advance(120_000);
  expect((await expired).ok).toBe(false);
  expect(host.events.at(-1).payload).toMatchObject({ decision: "timeout" });
});

test("TK-6 routes are fetched with no port or socket, and nothing stays on disk", async () => {
  const spies = [vi.spyOn(Server.prototype, "listen"), vi.spyOn(Socket.prototype, "connect")];
  onTestFinished(() => void vi.restoreAllMocks());
  const routes = plugin((api) => {
    const route = (path, handler) => api.registerHttpRoute({ path, auth: "gateway", handler });
    route("/echo", async (req, res) => void res.end(`${req.method} ${await text(req)}`));
    route("/empty", (_req, res) => void res.writeHead(204).end());
    route("/stream", (_req, res) => void res.write("first"));
    route("/broken", (req) => void req.socket.destroy());
  });
  const host = await createTestHost({ plugins: [routes], model: ["Hi"] });
  const body = "é".repeat(200_000);

  expect(await (await host.fetch("/echo", { method: "POST", body })).text()).toBe(`POST ${body}`);
  expect((await host.fetch("/echo", { auth: false })).status).toBe(401);
  expect((await host.fetch("/empty")).status).toBe(204);
  expect((await host.fetch("/other")).status).toBe(404);
  expect((await host.fetch("/stream")).status).toBe(200);
  await expect(host.fetch("/broken")).rejects.toThrow(/hang up/);
  await host.turn("Hello");

  const dataDir = dirname(host.workspaceDir);
  expect(readdirSync(dataDir)).not.toContain("store.sqlite");
  await host.close();
  expect(existsSync(dataDir)).toBe(false);
  for (const spy of spies) expect(spy).not.toHaveBeenCalled();
});

test("a reload replaces a definition under a running call", async () => {
  const gate = deferred();
  await using host = await createTestHost({ plugins: [word(gate.promise)] });
  const running = host.call("demo.word");
  await host.reload("demo", { plugin: word("new") });
  expect(await host.call("demo.word")).toBe("new");
  gate.resolve("old");
  expect(await running).toBe("old");
  await expect(host.call("demo.word", {}, { scopes: ["operator.read"] })).rejects.toThrow(/scope/);
  await expect(host.reload("dmeo")).rejects.toThrow(/Use one of: demo/);
});

test("a reload reads a folder afresh, and logs are kept", async () => {
  const dir = tempDir(folderFiles(`api.logger.info("one");`));
  await using host = await createTestHost({ plugins: [dir] });
  writeFiles(dir, folderFiles(`api.logger.info("two");`));
  await host.reload("demo");
  const own = host.logs.filter(({ message }) => /^(one|two)$/.test(message));
  expect(own).toEqual(
    ["one", "two"].map((message) => ({ level: "info", message, pluginId: "demo" })),
  );
});

test("the bundled plugins load on request, and close cleanly", async () => {
  await using host = await createTestHost({ bundled: true });
  const { plugins } = await host.use((real) => real.plugins.list());
  expect(plugins.filter(({ status }) => status === "active").length).toBeGreaterThan(0);
});
