import { fileURLToPath } from "node:url";
import { deferred, storePort } from "@holdfast/registry-core";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { eventually, pluginFiles } from "../../../test-support/holdfast.js";
import { modelServer } from "../../../test-support/model-server.js";
import { query, startPostgres } from "../../../test-support/postgres.js";
import { startDeployment } from "../../../test-support/replicas.js";
import { startSeaweed } from "../../../test-support/seaweed.js";
import { KEYS } from "../../session-workflow/src/storage/records.js";

const MEDIA_TOOLS = fileURLToPath(new URL("../../../plugins/media-tools", import.meta.url));
const LEASE = KEYS.lease("agent:main:main");

// An image is its prompt, and takes as long as the model's answer to that prompt.
const FILES = pluginFiles(
  "desk",
  `const { workflow, controls, state } = api.session;
  state.registerSessionExtension({ namespace: "plan", description: "The plan" });
  controls.registerSessionAction({
    id: "inject",
    handler: async ({ payload }) => ({ result: await workflow.enqueueNextTurnInjection(payload) }),
  });
  controls.registerSessionAction({
    id: "schedule",
    handler: async ({ payload }) => ({ result: await workflow.scheduleSessionTurn(payload) }),
  });
  api.registerTool({
    name: "stamp",
    label: "Stamp",
    description: "Stamps.",
    parameters: { type: "object", properties: {} },
    execute: async () => ({ content: [{ type: "text", text: "stamped" }] }),
  });
  api.registerImageGenerationProvider({
    id: "desk",
    defaultModel: "png",
    isConfigured: () => true,
    capabilities: { generate: {}, edit: { enabled: false } },
    async generateImage({ prompt, signal }) {
      const body = JSON.stringify({ messages: [{ role: "user", content: prompt }] });
      await (await fetch(api.pluginConfig.url, { method: "POST", body, signal })).text();
      return { images: [{ buffer: Buffer.from(prompt), mimeType: "image/png" }] };
    },
  });`,
  { contracts: { tools: ["stamp"] } },
);

let starting;
afterAll(async () => (await starting)?.stop());

/** The model answers "held" once `release` is called, never ends "stall", and echoes the rest. */
async function deploy(context, more = {}) {
  const postgres = await (starting ??= startPostgres(context));
  const [reached, released] = [deferred(), deferred()];
  const model = await modelServer(async ({ messages }) => {
    const prompt = messages.at(-1).content as string;
    if (prompt === "stall") return { text: "so far", fault: "stall" };
    if (prompt.startsWith("held")) await (reached.resolve(), released.promise);
    if (prompt === "held, then a tool") return { toolCalls: [{ name: "stamp", args: {} }] };
    return { text: `re: ${prompt}` };
  });
  const desk = { grants: ["schedule"], config: { url: `${model.baseUrl}/chat/completions` } };
  const config = { ...model.config, plugins: { entries: { desk } }, ...more };
  const deployment = await startDeployment(context, { postgres, files: FILES, config });
  return {
    ...deployment,
    hosts: (count, options = {}) =>
      deployment.hosts(count, { bundledPaths: [MEDIA_TOOLS], ...options }),
    requests: model.requests,
    reached: reached.promise,
    release: released.resolve,
  };
}

const send = (host, message, idempotencyKey = message) =>
  host.call("chat.send", { sessionKey: "main", message, idempotencyKey });
const wait = (host, runId) => host.call("agent.wait", { runId });
const history = (host) => host.call("chat.history", { sessionKey: "main" });
const textsOf = async (host) => (await history(host)).messages.map((it) => it.content[0].text);
const act = (host, actionId, fields) =>
  host.call("plugins.sessionAction", {
    pluginId: "desk",
    actionId,
    payload: { sessionKey: "main", ...fields },
  });
const problemsOf = (hosts) =>
  hosts.flatMap(({ logs }) => logs).filter((line) => /^(warn|error)/.test(line));

async function paint(host, prompt) {
  const call = { name: "image_generate", args: { prompt }, sessionKey: "main" };
  return (await host.call("tools.invoke", call)).output.details.taskId;
}

const taskReaches = (host, taskId, status) =>
  eventually(async () => {
    const task = await host.call("media.tasks.get", { taskId });
    expect(task).toMatchObject({ status, delivery: { status: "delivered" } });
  });

test("WF-55 sends and injections that race on three replicas run in turn, each once", async (context) => {
  const { hosts: start, requests } = await deploy(context);
  const hosts = await start(3);
  await hosts[0].call("sessions.patch", { key: "main" });
  const names = Array.from({ length: 12 }, (_, n) => `m${n}`);
  await Promise.all(
    names.map(async (name, n) => {
      const { result } = await act(hosts[n % 3], "inject", { text: `note ${name}` });
      expect(result.enqueued).toBe(true);
      const receipts = await Promise.all(hosts.map((host) => send(host, name)));
      expect(receipts.filter(({ status }) => status === "started")).toHaveLength(1);
      expect(await wait(hosts[(n + 1) % 3], name)).toMatchObject({ status: "ok" });
    }),
  );

  const { messages } = await history(hosts[2]);
  const asked = messages.filter(({ role }) => role === "user");
  expect(messages.map(({ runId }) => runId)).toEqual(asked.flatMap(({ runId }) => [runId, runId]));
  expect([asked.length, requests.length]).toEqual([12, 12]);
  const notes = asked.flatMap(({ injections }) => injections.map(({ text }) => text));
  expect(notes.toSorted()).toEqual(names.map((name) => `note ${name}`).toSorted());
  expect(problemsOf(hosts)).toEqual([]);
});

test("WF-55 every replica shows a run's text so far and its state, and can abort it", async (context) => {
  const deployment = await deploy(context);
  const [runs] = await deployment.hosts(1);
  await send(runs, "stall");
  const [joins] = await deployment.hosts(1);
  await eventually(async () => expect((await history(joins)).activeText).toBe("so far"));

  const patch = { key: "main", pluginId: "desk", namespace: "plan", value: 7 };
  await joins.call("sessions.pluginPatch", patch);
  expect((await history(runs)).session.pluginExtensions).toMatchObject([{ value: 7 }]);
  await joins.call("chat.abort", { sessionKey: "main" });
  expect(await wait(joins, "stall")).toMatchObject({ status: "aborted", text: "so far" });
});

test("WF-56 pg-boss fires the turns of three replicas, each once", async (context) => {
  const deployment = await deploy(context);
  const hosts = await deployment.hosts(3);
  const names = Array.from({ length: 9 }, (_, n) => `tick ${n}`);
  await Promise.all(
    names.map((message, n) => act(hosts[n % 3], "schedule", { message, delayMs: 100 * n })),
  );
  await eventually(async () => {
    expect(await hosts[0].call("cron.list")).toMatchObject({ total: 0 });
  });
  const { entries } = await hosts[1].call("cron.runs");
  expect(entries.map(({ status }) => status)).toEqual(names.map(() => "ok"));
  const prompts = deployment.requests.map(({ messages }) => messages.at(-1).content as string);
  expect(prompts.toSorted()).toEqual(names);

  await act(hosts[0], "schedule", { message: "later", delayMs: 55_000 });
  const tickets = "SELECT 1 FROM holdfast_jobs.job WHERE name = 'jobs/schedule/'";
  await eventually(async () => expect(await query(deployment.url, tickets)).toHaveLength(1));
  expect(problemsOf(hosts)).toEqual([]);
});

test("WF-55 MG-46 a live replica ends the run and the task of a killed one, and takes its queue", async (context) => {
  const deployment = await deploy(context);
  const doomed = await deployment.serve();
  await send(doomed, "stall");
  await eventually(async () => expect((await history(doomed)).activeText).toBe("so far"));
  const [survivor] = await deployment.hosts(1);
  await send(doomed, "queued");
  await paint(doomed, "held");
  await deployment.reached;
  await doomed.stop("SIGKILL");

  expect(await wait(survivor, "stall")).toMatchObject({ status: "interrupted" });
  expect(await wait(survivor, "queued")).toMatchObject({ status: "ok" });
  // Nobody asks for the task, which would also end it.
  await eventually(async () => {
    expect((await textsOf(survivor)).join()).toContain("stopped unexpectedly");
  });
});

test("HO-7 a replica that stops lets its run call tools and end, and leaves the queue to others", async (context) => {
  const deployment = await deploy(context);
  const [stopping] = await deployment.hosts(1);
  await send(stopping, "held, then a tool", "running");
  await deployment.reached;
  await send(stopping, "queued");
  const closed = stopping.close({ graceMs: 60_000 });
  await send(stopping, "late");
  deployment.release();
  await closed;
  expect(deployment.requests).toHaveLength(2);

  const [next] = await deployment.hosts(1);
  expect(await wait(next, "running")).toMatchObject({ status: "ok", text: "re: stamped" });
  for (const runId of ["queued", "late"]) {
    expect(await wait(next, runId)).toMatchObject({ status: "ok" });
  }
});

test("HO-7 a replica that stops lets its media task end", async (context) => {
  const deployment = await deploy(context);
  const [stopping] = await deployment.hosts(1);
  const [stays] = await deployment.hosts(1, { dataDir: stopping.dataDir });
  const taskId = await paint(stopping, "held");
  await deployment.reached;
  const closed = stopping.close({ graceMs: 60_000 });
  expect((await fetch(`${stopping.url}/readyz`)).status).toBe(503);
  deployment.release();
  await closed;
  await taskReaches(stays, taskId, "succeeded");
});

test("HO-7 a run that outlasts the grace is interrupted", async (context) => {
  const deployment = await deploy(context);
  const [stopping] = await deployment.hosts(1, { limits: { graceMs: 5000 } });
  await send(stopping, "stall");
  await eventually(async () => expect((await history(stopping)).activeText).toBe("so far"));
  await stopping.close();
  const [next] = await deployment.hosts(1);
  const outcome = await next.call("agent.wait", { runId: "stall", timeoutMs: 45_000 });
  expect(outcome).toMatchObject({ status: "interrupted" });
});

test("WF-55 a replica that was frozen past its lease adds nothing to the run that another ended", async (context) => {
  const deployment = await deploy(context);
  const frozen = await deployment.serve();
  onTestFinished(async () => {
    await frozen.stop("SIGKILL");
  });
  await send(frozen, "held");
  await deployment.reached;
  const [other] = await deployment.hosts(1);
  await act(frozen, "inject", { text: "note" });
  await send(frozen, "queued");
  void frozen.stop("SIGSTOP");
  deployment.release();

  // Spares the wait for its expiry. A renewal may have been on its way.
  const store = other.registry.port(storePort);
  await eventually(async () => {
    const { runId } = ((await store.get(LEASE))?.value ?? {}) as { runId?: string };
    if (runId === "held") await store.commit([], [{ type: "delete", key: LEASE }]);
    expect((await other.call("agent.wait", { runId: "held", timeoutMs: 100 })).status).toBe(
      "interrupted",
    );
  });
  expect(await wait(other, "queued")).toMatchObject({ status: "ok" });
  void frozen.stop("SIGCONT");
  await send(frozen, "after");
  expect(await wait(frozen, "after")).toMatchObject({ status: "ok" });
  expect(await frozen.stop()).toMatchObject({ code: 0 });

  expect(await wait(other, "held")).toMatchObject({ status: "interrupted" });
  const { messages } = await history(other);
  expect(messages.map(({ runId }) => runId)).toEqual([
    "held",
    "queued",
    "queued",
    "after",
    "after",
  ]);
  expect(messages.flatMap(({ injections = [] }) => injections)).toHaveLength(1);
  expect(deployment.requests).toHaveLength(3);
});

test("WF-60 MG-46 an answer, an image and a due turn that meet an outage arrive after it, once", async (context) => {
  const deployment = await deploy(context);
  const [a, b] = await deployment.hosts(2);
  await send(a, "held");
  const taskId = await paint(b, "held");
  await eventually(() => expect(deployment.requests).toHaveLength(2));
  await act(a, "schedule", { message: "tick", delayMs: 1000 });

  await deployment.postgres.halt({ crash: true });
  deployment.release();
  const dueAt = Date.now() + 1500;
  await eventually(async () => {
    await expect(send(b, "refused")).rejects.toMatchObject({ retryable: true });
    expect(Date.now()).toBeGreaterThan(dueAt);
  });
  await deployment.postgres.restart();

  await eventually(async () => expect(await wait(b, "held")).toMatchObject({ text: "re: held" }));
  await taskReaches(a, taskId, "succeeded");
  await eventually(async () => {
    expect((await b.call("cron.runs")).entries).toMatchObject([{ status: "ok" }]);
    expect((await history(a)).session.hasActiveRun).toBe(false);
  });
  const { messages } = await history(b);
  const triggers = messages.flatMap(({ trigger }) => trigger ?? []);
  expect(triggers.toSorted()).toEqual(["cron", "task", "user"]);
  expect(messages).toHaveLength(7);
});

test("MG-46 another replica cancels a task, and reads and delivers an image from S3", async (context) => {
  const seaweed = await startSeaweed(context);
  onTestFinished(() => seaweed.stop());
  const deployment = await deploy(context, { storage: { s3: seaweed.config() } });
  const [a, b] = await deployment.hosts(2);
  const slow = await paint(a, "held");
  await b.call("media.tasks.cancel", { taskId: slow });
  await taskReaches(b, slow, "cancelled");

  async function imagesShownBy(host) {
    const blocks = (await history(host)).messages.flatMap(({ content }) => content);
    const reads = blocks
      .filter(({ type }) => type === "attachment")
      .map(({ id }) => host.call("chat.attachment", { sessionKey: "main", id }));
    return (await Promise.all(reads)).map(({ data }) => atob(data));
  }
  const taskId = await paint(a, "pixels");
  await taskReaches(b, taskId, "succeeded");
  expect(await imagesShownBy(b)).toEqual(["pixels"]);

  const [{ url }] = (await a.call("media.tasks.get", { taskId })).files;
  expect(await (await fetch(b.url + url)).text()).toBe("pixels");
  expect((await fetch(b.url + url.replace("signed/", "signed/x"))).status).toBe(401);

  // As if its maker had not got to tell the session.
  await b.call("sessions.reset", { key: "main" });
  const store = b.registry.port(storePort);
  const key = `media/task/${taskId}`;
  const value = { ...((await store.get(key)).value as object), delivery: { status: "pending" } };
  await store.commit([], [{ type: "put", key, value }]);
  await b.call("media.tasks.redeliver", { taskId });
  expect(await imagesShownBy(a)).toEqual(["pixels"]);
});
