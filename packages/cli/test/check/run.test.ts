import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { BIN, eventually, startNode } from "../../../../test-support/holdfast.js";
import { check, project } from "./check.js";

const LIBRARY = {
  "p/node_modules/lib/index.js": `
    exports.bus = new (require("node:events"))();
    exports.kept = [];
    exports.poll = () => {
      let timer;
      const tick = () => (timer = setTimeout(tick, 20));
      tick();
      return () => clearTimeout(timer);
    };`,
};

/** Makes one of everything, a line each from line 8, and ends it all if told to. */
const makesEverything = (ends: boolean) => `
import { spawn } from "node:child_process";
import { watch } from "node:fs";
import net from "node:net";
import { Worker } from "node:worker_threads";
import { bus, poll } from "lib";
export default (api) => api.registerService({ id: "all", async start() {
  const data = Buffer.alloc(4_000_000), heard = () => data;
  const timer = setInterval(heard, 60_000);
  const stopPolling = poll();
  process.on("SIGUSR2", heard);
  bus.once("news", heard);
  const server = net.createServer((peer) => peer.resume()).listen(0, "127.0.0.1");
  await new Promise((done) => server.once("listening", done));
  const socket = net.connect(server.address().port, "127.0.0.1").on("error", heard);
  const watcher = watch(api.rootDir, heard);
  const child = spawn("sleep", ["600"]);
  const worker = new Worker("setInterval(() => {}, 1000)", { eval: true });
  new net.Socket().on("data", heard);
  AbortSignal.timeout(60_000);
  if (${ends}) api.lifecycle.onDispose(() => {
    clearInterval(timer); stopPolling(); process.off("SIGUSR2", heard); bus.off("news", heard);
    socket.end(); server.close(); watcher.close(); child.kill(); void worker.terminate();
  });
} });`;

function isRunning(pid: string) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

test("each thing left behind is reported once, at the line that made it", async () => {
  const { code, found, report } = await check(project(makesEverything(false), LIBRARY));

  expect(found).toEqual([
    "error LEFTOVER_TIMER index.ts:8",
    "error LEFTOVER_TIMER index.ts:9",
    "error LEFTOVER_LISTENER index.ts:10",
    "error LEFTOVER_LISTENER index.ts:11",
    "error LEFTOVER_SERVER index.ts:12",
    "error LEFTOVER_SOCKET index.ts:14",
    "error LEFTOVER_WATCHER index.ts:15",
    "error LEFTOVER_CHILD index.ts:16",
    "error LEFTOVER_WORKER index.ts:17",
  ]);
  expect(report.findings[0].message).toBe("It leaves behind an interval of 60000 ms (5 times).");
  expect(code).toBe(1);
});

test("the same plugin is clean once it ends what it made", async () => {
  const { code, report } = await check(project(makesEverything(true), LIBRARY));

  const steps = [
    "source",
    "load",
    "reload 1",
    "reload 2",
    "reload 3",
    "disable",
    "enable",
    "shutdown",
  ];
  expect(report).toMatchObject({ ok: true, id: "p", steps, findings: [] });
  expect(code).toBe(0);
});

test.each([
  ["code", "kept.push(() => 1)", ["error MEMORY_KEPT"]],
  ["data", "kept.push(Buffer.alloc(4_000_000))", ["error MEMORY_KEPT"]],
  [
    "data, beside a timer,",
    "kept.push(Buffer.alloc(4e6)); setInterval(() => {}, 1000)",
    ["error LEFTOVER_TIMER index.ts:1", "error MEMORY_KEPT"],
  ],
  ["only the first and the latest", "kept[0] ??= api; kept[1] = [api, Buffer.alloc(4e6)]", []],
])("memory: a plugin that keeps %s of its generations", async (_, statement, expected) => {
  const source = `import { kept } from "lib"; export default (api) => { ${statement}; };`;

  expect((await check(project(source, LIBRARY))).found).toEqual(expected);
});

test("failing and endless disposers, and uncaught errors, are reported at their lines", async () => {
  const dir = project(`
export default (api) => {
  api.lifecycle.onDispose(() => new Promise(() => {}));
  api.lifecycle.onDispose(() => { throw new Error("no luck"); });
  api.registerService({ id: "s", start() {}, stop: () => Promise.reject(new Error("stuck")) });
  void Promise.reject(new Error("dropped"));
  api.on("gateway_stop", () => { throw new Error("not now"); });
};`);

  expect((await check(dir)).found).toEqual([
    "error SLOW_DISPOSER index.ts:2",
    "error DISPOSAL_FAILED index.ts:3",
    "error SERVICE_FAILED index.ts:4",
    "error UNCAUGHT index.ts:5",
    "error DISPOSAL_FAILED index.ts:6",
    "error NOT_DISPOSED",
  ]);
});

test("a service that is slow to stop is reported, and hides no leak", async () => {
  const dir = project(`
class Slow {
  id = "slow"; #ms = 0;
  start() { this.#ms = 2100; setInterval(() => {}, 1000); }
  stop() { return new Promise((done) => setTimeout(done, this.#ms)); }
}
export default (api) => api.registerService(new Slow());`);

  const { found } = await check(dir);

  expect(found).toEqual(["error LEFTOVER_TIMER index.ts:3", "error SLOW_DISPOSER index.ts:6"]);
});

/** Starts two programs, one of them detached, and writes down every process's id. */
function startsThen(statement: string) {
  const pids = join(tempDir(), "pids");
  const dir = project(`
import { spawn } from "node:child_process";
import { writeFileSync, writeSync } from "node:fs";
export default (api) => {
  const started = [true, false].map((detached) => spawn("sleep", ["600"], { detached }).pid);
  writeFileSync(${JSON.stringify(pids)}, [process.pid, ...started].join());
  api.registerTool({ name: "" });
  ${statement}
};`);
  const running = () => readFileSync(pids, "utf8").split(",").filter(isRunning);
  return { dir, running };
}

test.each([
  ["floods stdout without end", 'for (;;) writeSync(1, "x".repeat(9999));', "error HUNG"],
  ["crashes", 'process.kill(process.pid, "SIGKILL");', "error CRASHED"],
  ["exits", "process.exit(0);", "error PROCESS_EXIT index.ts:7"],
])("a plugin that %s gets a report, and no process is left", async (_, statement, expected) => {
  const { dir, running } = startsThen(statement);

  const { code, found } = await check(dir, expected.includes("HUNG") ? ["--timeout", "8"] : []);

  expect([code, found]).toEqual([1, ["error INVALID_REGISTRATION index.ts:6", expected]]);
  await eventually(() => expect(running()).toEqual([]));
});

test("Ctrl+C leaves no process and no folder", async () => {
  const { dir, running } = startsThen(
    "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);",
  );
  const TMPDIR = tempDir();
  const { child, ended } = startNode(dir, [BIN, "check", "p"], { TMPDIR });
  await eventually(() => expect(running()).toHaveLength(3));

  child.kill("SIGINT");

  expect((await ended).code).toBe(1);
  await eventually(() => expect(running()).toEqual([]));
  expect(readdirSync(TMPDIR).filter((name) => name.startsWith("holdfast-check"))).toEqual([]);
});

test("settings and grants come from --config, and nothing else of the user's does", async () => {
  const seen = join(tempDir(), "seen");
  const entries = { p: { config: { key: "${P_KEY}" } }, other: { config: { key: "${OTHER}" } } };
  const dir = project(
    `
import { writeFileSync } from "node:fs";
export default (api) => {
  writeFileSync(${JSON.stringify(seen)}, JSON.stringify([process.env, api.pluginConfig, api.config]));
  void Promise.reject(new Error("Refused: " + api.pluginConfig.key));
  api.on("before_prompt_build", () => api.session.workflow.scheduleSessionTurn({}));
};`,
    { "c.json5": JSON.stringify({ plugins: { entries } }) },
    {
      configSchema: { type: "object", required: ["key"], properties: { key: { type: "string" } } },
    },
  );
  const env = { P_KEY: "the-plugins-key", OTHER: "someone-elses-key" };

  const without = await check(dir, [], env);
  const given = await check(dir, ["--config", "c.json5"], env);

  expect(without.found).toEqual([
    "warning GRANT_MISSING index.ts:5",
    "error INVALID_PLUGIN_CONFIG",
  ]);
  expect(without.report.findings[1].remedy).toMatch(/plugins.entries.p.config.*--config/);
  expect(given.found).toEqual([
    "error UNCAUGHT index.ts:4",
    "error HOOK_NOT_ALLOWED index.ts:5",
    "error GRANT_MISSING index.ts:5",
  ]);
  expect(given.stdout).not.toContain(env.P_KEY);
  const [variables, settings] = JSON.parse(readFileSync(seen, "utf8"));
  expect(settings).toEqual({ key: env.P_KEY });
  expect(variables).toMatchObject({ HOME: expect.stringContaining("holdfast-check-") });
  expect(variables).not.toHaveProperty("P_KEY");
  expect(readFileSync(seen, "utf8")).not.toContain(env.OTHER);
});
