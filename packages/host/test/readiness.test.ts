import { deferred } from "@holdfast/registry-core";
import { expect, test, vi } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { eventually, pluginFiles } from "../../../test-support/holdfast.js";
import { startDeployment, TOKEN } from "../../../test-support/replicas.js";
import { connect } from "../../../test-support/socket-client.js";
import { Readiness } from "../src/readiness.js";
import { testHost } from "./test-host.js";

const COUNTER = pluginFiles(
  "counter",
  `const state = api.runtime.state.openKeyedStore({ namespace: "n", maxEntries: 9 });
   const write = () => state.register("k", 1).then(() => "stored");
   api.registerGatewayMethod("counter.write", write);
   api.registerGatewayMethod("counter.echo", () => "echo");
   api.registerHttpRoute({ path: "/write", auth: "plugin", handler: async (_, res) => void res.end(await write()) });`,
);

const statusOf = async (url: string) => (await fetch(url)).status;

test("HO-5 while the store is down, what needs it fails retryably and the rest works", async (context) => {
  const deployment = await startDeployment(context, { files: COUNTER });
  const hosts = await deployment.hosts(2, { bundledPaths: undefined });
  const [host] = hosts;
  const { url } = host;
  const socket = await connect(url, TOKEN);
  const headers = { authorization: `Bearer ${TOKEN}` };
  await deployment.postgres.halt({ crash: true });
  await eventually(async () => expect(await statusOf(`${url}/readyz`)).toBe(503));

  for (let round = 0; round < 10; round++) {
    const upload = new FormData();
    upload.set("file", new Blob(["text"]), "a.txt");
    const answers = {
      ready: await fetch(`${url}/readyz`),
      method: await host.post("counter.write"),
      route: await fetch(`${url}/write`),
      sessions: await host.post("sessions.list"),
      chat: await host.post("chat.send", { sessionKey: "a", message: "b", idempotencyKey: "c" }),
      instances: await host.post("instances.list"),
      choice: await host.post("plugins.setEnabled", { pluginId: "counter", enabled: false }),
      previews: await fetch(`${url}/api/v1/acp/previews/list`, { headers }),
      upload: await fetch(`${url}/api/files`, { method: "POST", headers, body: upload }),
    };
    for (const [name, answer] of Object.entries(answers)) {
      const outcome = [name, answer.status, answer.headers.has("retry-after")];
      expect.soft(outcome, await answer.text()).toEqual([name, 503, true]);
    }
    expect(await socket.request("counter.write")).toMatchObject({
      error: { code: "UNAVAILABLE", retryable: true, details: { code: "STORE_UNAVAILABLE" } },
    });
  }
  const timesLogged = (line: string) => host.logs.filter((it) => it === line).length;
  expect(host.logs.filter((line) => timesLogged(line) > 2)).toEqual([]);

  expect(await statusOf(`${url}/healthz`)).toBe(200);
  expect(await host.call("plugins.reload", { plugins: [{ pluginId: "counter" }] })).toMatchObject({
    replicas: [{ ok: true }, { id: "others", ok: false, code: "STORE_UNAVAILABLE" }],
  });
  deployment.writeConfig({ plugins: { entries: { counter: { config: { a: 1 } } } } });
  expect(await host.call("config.reload")).toMatchObject({ changed: true });
  expect(await socket.request("counter.echo")).toMatchObject({ payload: "echo" });
  await expect(deployment.host()).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });

  await deployment.postgres.restart();
  for (const each of hosts) {
    await eventually(async () => expect(await statusOf(`${each.url}/readyz`)).toBe(200));
    expect(await each.call("counter.write")).toBe("stored");
  }
});

test("HO-5 a flood of probes is one read, and a store that hangs fails them", async () => {
  const read = deferred<undefined>();
  const get = vi.fn(() => read.promise);
  const readiness = new Readiness({ get });
  const checks = await Promise.allSettled(Array.from({ length: 100 }, () => readiness.check()));
  expect(checks.filter(({ status }) => status === "fulfilled")).toEqual([]);
  await expect(readiness.check()).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });
  expect(get).toHaveBeenCalledOnce();

  read.resolve(undefined);
  await eventually(() => readiness.check());
});

test("HO-6 /readyz fails while a call in flight finishes, and /healthz does not", async () => {
  const host = await testHost(tempDir({ "plugins/.keep": "" }));
  const { url } = await host.serve({ port: 0 });
  const [begun, finish] = [deferred(), deferred<string>()];
  const slow = () => (begun.resolve(), finish.promise);
  const register = (api) => api.registerGatewayMethod("slow", slow);
  await host.registry.load({ id: "slow", register });
  const call = host.gateway.call("slow");
  await begun.promise;

  const closing = host.close();
  expect([await statusOf(`${url}/readyz`), await statusOf(`${url}/healthz`)]).toEqual([503, 200]);
  finish.resolve("done");
  expect(await call).toBe("done");
  await closing;
});

test("HO-6 during gateway.shutdownDelayMs, only /readyz fails", async () => {
  const config = { gateway: { shutdownDelayMs: 60_000 } };
  const timers = new Map<number, () => void>();
  const clock = {
    now: Date.now,
    elapsed: () => 0,
    after: (ms: number, fire: () => void) => (timers.set(ms, fire), () => {}),
  };
  const host = await testHost(tempDir(COUNTER), { config, clock });
  const { url } = await host.serve({ port: 0 });
  const closing = host.close();
  const endDelay = timers.get(60_000)!;
  expect([await statusOf(`${url}/readyz`), await statusOf(`${url}/write`)]).toEqual([503, 200]);
  endDelay();
  await closing;
  await expect(fetch(`${url}/healthz`)).rejects.toThrow("fetch failed");
});
