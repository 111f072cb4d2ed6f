import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { deferred } from "@holdfast/registry-core";
import { createTestHost } from "@holdfast/testing";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { failureOf, folderFiles, never, plugin, tool } from "./support.js";

const kindsOf = ({ leftovers }) => leftovers.map(({ kind }) => kind).sort();
const throwing = () => expect.fail("engine stuck");

test("TK-7 names the line of a folder's timer and listener, also of a replaced generation", async () => {
  const dir = tempDir(
    folderFiles(`setInterval(() => {}, 1000);\nprocess.on("SIGUSR2", () => {});`),
  );
  const host = await createTestHost({ plugins: [dir] });
  await host.reload("demo");
  const error = await failureOf(host.close());

  expect(kindsOf(error)).toEqual(["listener", "timer"]);
  expect(error.message).toMatch(/\[demo\] .*index\.ts:2:\d+: an interval of 1000 ms .*2 times/);
  expect(error.message).toMatch(/index\.ts:3:\d+: a listener for "SIGUSR2"/);
});

test("TK-7 names and ends what a definition's tool left", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  let socket;
  const leak = async () => {
    setInterval(() => {}, 1000);
    spawn(process.execPath, ["-e", "setTimeout(() => {}, 60_000)"], { stdio: "ignore" });
    socket = connect((server.address() as AddressInfo).port, "127.0.0.1");
    await once(socket, "connect");
  };
  const host = await createTestHost({
    plugins: [plugin((api) => api.registerTool(tool("leak", leak)))],
  });
  host.model.script({ tool: "leak" }, "Done");
  await host.turn("Go");
  const error = await failureOf(host.close());

  expect(kindsOf(error)).toEqual(["child", "socket", "timer"]);
  for (const { place } of error.leftovers) expect(place).toMatch(/close\.test\.ts:\d+/);
  expect(socket.destroyed).toBe(true);
});

test("TK-7 reports a call that never ends", async () => {
  const stuck = plugin((api) => api.registerTool(tool("stuck", never)));
  const host = await createTestHost({ plugins: [stuck], closeWithinMs: 100 });
  void host.invokeTool("stuck").catch(() => {});
  await host.clock.advance(0);
  const { leftovers } = await failureOf(host.close());
  expect(leftovers).toMatchObject([
    { kind: "hold", pluginId: "demo", message: expect.stringContaining("stuck") },
  ]);
});

test("TK-7 reports a turn that is stuck in a tool", async () => {
  const reached = deferred();
  const stuck = tool("stuck", () => {
    reached.resolve();
    return never();
  });
  const plugins = [plugin((api) => api.registerTool(stuck))];
  const host = await createTestHost({ plugins, model: [{ tool: "stuck" }], closeWithinMs: 300 });
  const turn = host.turn("Go");
  await reached.promise;
  expect(kindsOf(await failureOf(host.close()))).toContain("hold");
  expect((await turn).status).toBe("interrupted");
});

test.each([
  ["a disposer that throws", (api) => api.lifecycle.onDispose(throwing), /engine stuck/],
  ["a disposer that hangs", (api) => api.lifecycle.onDispose(never), /did not finish/],
  [
    "a stop that throws",
    (api) => api.registerService({ id: "s", start() {}, stop: throwing }),
    /engine stuck/,
  ],
])("TK-7 reports %s", async (_, register, message) => {
  const host = await createTestHost({ plugins: [plugin(register)], closeWithinMs: 100 });
  const error = await failureOf(host.close());
  expect(error.leftovers).toMatchObject([{ kind: "disposer", pluginId: "demo" }]);
  expect(error.message).toMatch(message);
  await host.close();
});

test("TK-7 reports the failed disposer of a generation that was replaced", async () => {
  const faulty = plugin((api) => api.lifecycle.onDispose(throwing));
  const host = await createTestHost({ plugins: [faulty], allowDegraded: true });
  for (let reloads = 0; reloads < 2; reloads++) {
    await host.reload("demo", { plugin: plugin(() => {}) });
  }
  const { leftovers } = await failureOf(host.close());
  expect(leftovers).toMatchObject([
    { kind: "disposer", message: expect.stringContaining("engine stuck") },
  ]);
});

test("TK-7 reports an approval that was never answered", async () => {
  const asking = plugin((api) => {
    api.registerTool(tool("wipe", () => "wiped"));
    api.on("before_tool_call", () => ({ requireApproval: { title: "Wipe?", description: "All" } }));
  });
  const host = await createTestHost({ plugins: [asking] });
  const call = host.invokeTool("wipe");
  await host.nextApproval();
  expect(kindsOf(await failureOf(host.close()))).toEqual(["approval"]);
  expect((await call).ok).toBe(false);
});

test("TK-7 waits for a disposer that takes real time", async () => {
  let disposed = false;
  const slow = plugin((api) =>
    api.lifecycle.onDispose(() => sleep(30).then(() => (disposed = true))),
  );
  await (await createTestHost({ plugins: [slow] })).close();
  expect(disposed).toBe(true);
});

test("TK-8 blames neither the test nor another host with the same plugin", async () => {
  const body = `api.registerGatewayMethod("demo.leak", () => ({ timer: +setInterval(() => {}, 1000) }));`;
  const plugins = [tempDir(folderFiles(body)), plugin(() => {}, "inline")];
  const [clean, leaking] = await Promise.all([
    createTestHost({ plugins }),
    createTestHost({ plugins }),
  ]);
  const timers = [setInterval(() => {}, 1000)];
  onTestFinished(() => timers.forEach(clearInterval));
  clean.model.script(() => String(timers.push(setInterval(() => {}, 1000))));
  await clean.turn("Hi");
  await leaking.call("demo.leak");

  await clean.close();
  expect((await failureOf(leaking.close())).message).toMatch(
    /cleanly:\n.*interval.*left behind\. [^\n]*$/,
  );
});
