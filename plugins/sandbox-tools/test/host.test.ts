import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeEach, expect, test } from "vitest";
import { testHost } from "../../../packages/host/test/test-host.js";
import { tempDir, writeFiles } from "../../../test-support/files.js";
import { eventually, pluginFiles } from "../../../test-support/holdfast.js";
import { modelServer } from "../../../test-support/model-server.js";
import { needProgram } from "../../../test-support/programs.js";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

beforeEach((context) => void needProgram(context, "bwrap", "bubblewrap"));

async function started(sandbox, files = {}, more = {}) {
  const dir = tempDir({ "plugins/.keep": "", ...files });
  const bundledPaths = ["..", "../../media-tools"].map((path) =>
    fileURLToPath(new URL(path, import.meta.url)),
  );
  const config = { ...more, agents: { defaults: { ...more.agents?.defaults, sandbox } } };
  const host = await testHost(dir, { bundledPaths, config, variables: process.env });
  await host.serve({ port: 0 });

  const invoke = (name, args, request = {}) =>
    host.agentHooks.invokeTool({ name, args, sessionKey: "main", ...request });
  /** What the model would read. */
  async function use(name, args, request) {
    const outcome = await invoke(name, args, request);
    return outcome.ok ? outcome.output.content[0].text : `Error: ${outcome.error.message}`;
  }
  const toolsOf = async (sessionKey) =>
    (await host.agentHooks.listTools({ sessionKey })).map(({ name }) => name);
  return { host, dir, workspace: join(dir, "data/workspace"), invoke, use, toolsOf };
}

const ownTool = (name) =>
  pluginFiles(
    "own",
    `api.registerTool({ name: "${name}", description: "Mine.", parameters: {}, execute: () => "mine" });`,
    { contracts: { tools: [name] } },
  );

test("with sandboxing off the plugin is not loaded, and its names are free", async () => {
  const { host, use, toolsOf } = await started({ mode: "off" }, ownTool("exec"));
  expect(host.registry.generation("sandbox-tools")).toBeUndefined();
  expect(host.registry.plugins().flatMap(({ diagnostics }) => diagnostics)).toEqual([]);
  expect(await toolsOf("main")).toEqual(["exec"]);
  expect(await use("exec", {})).toBe("mine");
});

test("with sandboxing off, a factory's tool takes any session key", async () => {
  const factory = `api.registerTool(({ sandboxed }) => (
    { name: "probe", description: "Mine.", parameters: {}, execute: () => String(sandboxed) }
  ));`;
  const files = pluginFiles("own", factory, { contracts: { tools: ["probe"] } });
  const { use } = await started({ mode: "off" }, files);
  expect(await use("probe", {}, { agentId: "My Agent", sessionKey: "agent:a:x" })).toBe("false");
});

test.for([
  [["other"], []],
  [["Read"], ["read"]],
  [["group:fs"], ["read", "write"]],
  [["sandbox-tools"], ["exec", "read", "write"]],
])("tools.allow %j leaves %j", async ([allow, expected]) => {
  const { use, toolsOf } = await started({ mode: "all" }, {}, { tools: { allow } });
  expect(await toolsOf("main")).toEqual(expected);
  expect(await use("exec", { command: "pwd" })).toMatch(expected[2] ? /^.workspace/ : /no tool/);
});

test("SB-3 another plugin's tool of the same name is blocked in sandboxed sessions alone", async () => {
  const { host, use } = await started({ mode: "non-main" }, ownTool("read"));
  const boxed = { sessionKey: "boxed" };
  expect(await use("read", {})).toBe("mine");
  expect(await use("read", {}, boxed)).toMatch(/^Error: .*outside this session's sandbox/);
  expect(await use("exec", { command: "pwd" }, boxed)).toBe("/workspace");
  expect(host.registry.status("sandbox-tools").diagnostics).toMatchObject([{ code: "NAME_TAKEN" }]);
});

test("a session that the mode leaves out has no tools, and runs nothing", async () => {
  const { dir, invoke, toolsOf } = await started({ mode: "non-main" });
  expect(await toolsOf("main")).toEqual([]);
  expect(await toolsOf("other")).toEqual(["exec", "read", "write"]);
  expect((await invoke("exec", { command: `touch '${dir}/ran'` })).ok).toBe(false);
  expect(existsSync(join(dir, "ran"))).toBe(false);
});

test("SB-3 a backend that is missing fails every tool, with no fallback to the host", async () => {
  const { use, workspace } = await started({ mode: "all", backend: "gone", workspaceAccess: "rw" });
  expect(await use("exec", { command: `touch '${workspace}/ran'` })).toMatch(/^Error: .*gone/);
  expect(await use("write", { path: "ran", content: "" })).toMatch(/^Error: .*gone/);
  expect(existsSync(join(workspace, "ran"))).toBe(false);
});

test("SB-46 a model writes, runs and reads, past a policy that blocks and one that asks", async () => {
  const calls = [
    { name: "write", args: { path: "bin/greet.sh", content: 'echo "hello $WHO" > out.txt' } },
    { name: "exec", args: { command: "rm -r bin" } },
    { name: "exec", args: { command: "sh bin/greet.sh", env: { WHO: "wörld" } } },
    { name: "read", args: { path: "out.txt" } },
  ];
  const model = await modelServer((_, step) =>
    calls[step] ? { toolCalls: [calls[step]] } : { text: "done" },
  );
  const guard = `api.on("before_tool_call", ({ params }) => params.command.startsWith("rm")
    ? { block: true, blockReason: "No deleting." }
    : { requireApproval: { title: "Run it?", description: params.command } }, { matcher: ["exec"] });`;
  const settings = { mode: "all", workspaceAccess: "rw" };
  const { host, workspace } = await started(settings, pluginFiles("guard", guard), model.config);

  const message = { sessionKey: "main", message: "Greet", idempotencyKey: "run-1" };
  const { runId } = await host.gateway.call("chat.send", message);
  await eventually(() => expect(host.agentHooks.listApprovals()).toHaveLength(1));
  expect(existsSync(join(workspace, "out.txt"))).toBe(false);
  host.agentHooks.resolveApproval(host.agentHooks.listApprovals()[0].id, "allow-once");

  expect(await host.gateway.call("agent.wait", { runId })).toMatchObject({ text: "done" });
  const results = model.requests.at(-1).messages.filter(({ role }) => role === "tool");
  expect(results.map(({ content }) => content)).toEqual([
    "Wrote 27 bytes to bin/greet.sh.",
    expect.stringContaining("No deleting."),
    "[No output.]",
    "hello wörld\n",
  ]);
  expect(readFileSync(join(workspace, "out.txt"), "utf8")).toBe("hello wörld\n");
});

test("SB-47 exec tells an exit code, long output, a timeout and a cancellation apart", async () => {
  const { use, invoke, dir, workspace } = await started({ mode: "all", workspaceAccess: "rw" });
  expect(await use("exec", { command: "echo bad >&2; exit 3" })).toBe(
    "bad\n[The command exited with code 3.]",
  );
  expect(await use("exec", { command: `ls '${dir}/data/state'` })).toContain("No such file");
  expect(await use("exec", { command: "seq 200000" })).toMatch(
    /^1\n2\n[^]*1258895 of 1288895 bytes were cut[^]*\n200000$/,
  );
  expect(await use("exec", { command: "sleep 600", timeoutSeconds: 0.2 })).toBe(
    "Error: [The command timed out after 0.2 s.]",
  );

  const cancel = new AbortController();
  const holdLock = "flock lock sh -c 'touch started; sleep 600'";
  const running = invoke("exec", { command: holdLock }, { signal: cancel.signal });
  await eventually(() => expect(existsSync(join(workspace, "started"))).toBe(true));
  cancel.abort();
  await Promise.allSettled([running]);
  expect(await use("exec", { command: "flock -w 30 lock echo free" })).toBe("free");
});

test("SB-47 exec names a transport failure and a stop that is not confirmed", async () => {
  const backend = `api.registerSandboxBackend("shaky", async () => ({
    id: "shaky", runtimeId: "one", runtimeLabel: "one", workdir: "/",
    buildExecSpec: async ({ command }) => ({
      argv: ["/bin/sh", "-c", command], env: {}, stdinMode: "pipe-closed",
      transportFailure: async () => "the line dropped",
    }),
    runShellCommand: async () => { throw new Error("no line"); },
    prepareProcessCleanup: (env) => ({
      env, interrupt: async () => false, terminate: async () => { throw new Error("no line"); },
    }),
  }));`;
  const { use } = await started({ mode: "all", backend: "shaky" }, pluginFiles("shaky", backend));
  expect(await use("exec", { command: "exit 255" })).toMatch(/sandbox failed.*the line dropped/);
  expect(await use("exec", { command: "/bin/sleep 600", timeoutSeconds: 1 })).toMatch(
    /timed out.*\n.*may still be running.*no line/,
  );
});

test("SB-22 read gives text as it was saved, shows images, and stays in the workspace", async () => {
  const { use, invoke, dir, workspace } = await started({ mode: "all", workspaceAccess: "ro" });
  writeFiles(dir, { "secret.txt": "hidden" });
  writeFiles(workspace, {
    "wide.txt": Buffer.from("\uFEFFone\ntwö\nthree", "utf16le"),
    "sub/empty": "",
    "dot.png": PNG,
    "data.bin": Buffer.from([1, 0, 2]),
  });

  expect(await use("read", { path: "wide.txt", offset: 2, limit: 1 })).toBe(
    "twö\n\n[Lines 2-2 of 3. Go on with offset=3.]",
  );
  expect(await use("read", { path: "/workspace/sub/empty" })).toBe("[The file is empty.]");
  expect(await use("read", { path: "data.bin" })).toContain("3 bytes. It is not text");
  expect((await invoke("read", { path: "dot.png" })).output.content[1]).toEqual({
    type: "image",
    mimeType: "image/png",
    data: PNG.toString("base64"),
  });
  expect(await use("read", { path: "sub" })).toContain("is a directory");
  expect(await use("read", { path: "absent" })).toMatch(/^Error: .*absent/);
  expect(await use("read", { path: join(dir, "secret.txt") })).toMatch(/^Error: .*outside/);
  expect(await use("write", { path: "new", content: "" })).toMatch(/^Error: .*read-only/);
});

test("MG-21 media tools read a sandboxed session's references from its sandbox", async () => {
  const copier = `api.registerImageGenerationProvider({
    id: "copier", defaultModel: "one", isConfigured: () => true,
    capabilities: { generate: {}, edit: { enabled: true } },
    generateImage: async ({ inputImages }) => ({ images: inputImages }),
  });`;
  const { use, invoke, host, workspace } = await started(
    { mode: "non-main" },
    pluginFiles("copier", copier),
  );
  const boxed = { sessionKey: "boxed" };
  const edit = (image, session) => invoke("image_generate", { prompt: image, image }, session);
  await use("exec", { command: `echo ${PNG.toString("base64")} | base64 -d > own.png` }, boxed);
  writeFiles(workspace, { "host-only.png": PNG });

  expect((await edit("host-only.png", boxed)).ok).toBe(false);
  expect((await edit(join(workspace, "host-only.png"), boxed)).ok).toBe(false);
  expect((await edit("http://127.0.0.1/a.png", boxed)).error.message).toContain("sandboxed");
  expect((await edit("host-only.png", { sessionKey: "main" })).ok).toBe(true);

  const { taskId } = (await edit("/workspace/own.png", boxed)).output.details;
  await eventually(async () => {
    const { files } = await host.gateway.call("media.tasks.get", { taskId });
    expect(files).toMatchObject([{ size: PNG.length }]);
  });
});
