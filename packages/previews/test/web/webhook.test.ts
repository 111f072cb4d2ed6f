import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { storePort } from "@holdfast/registry-core";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { eventually } from "../../../../test-support/holdfast.js";
import {
  previewsApi,
  previewsHost,
  READER,
  shopDatabase,
} from "../../../../test-support/previews.js";
import { BodyPool } from "../../src/webhook/body-pool.js";
import {
  API,
  deliver,
  EXAMPLES,
  examplesOf,
  githubConfig,
  liveNumbers,
  payloadOf,
  REPO,
  settled,
  sign,
} from "./support.js";

const MIB = 2 ** 20;
const FOLLOWED = ["opened", "reopened", "synchronize", "closed"];
const hooked = (repo = {}, options = {}) =>
  previewsHost({ previews: { github: githubConfig(repo) }, ...options });
const onlyPreview = async (api) => (await api("list")).body.previews[0];

/** A delivery whose body the test writes itself. */
function begin(url, headers = {}) {
  const call = request(`${url}${API}/github`, {
    method: "POST",
    headers: { "x-github-event": "pull_request", "x-hub-signature-256": sign(""), ...headers },
  });
  const status = once(call, "response").then(([response]) => response.resume().statusCode);
  return { call, status: status.finally(() => call.destroy()) };
}

test("PV-55 only a body signed with the secret is read, and no key stands in for that", async () => {
  const { url, key, api } = await hooked();
  const body = JSON.stringify(payloadOf("opened"));
  const wrong = [
    "",
    "sha256=",
    sign(body, "other"),
    sign(`${body} `),
    sign(body).slice(7),
    `${sign(body)}00`,
  ];
  for (const signature of wrong) {
    const headers = { "x-hub-signature-256": signature, authorization: `Bearer ${key}` };
    const { status, error } = await deliver(url, body, headers);
    expect([signature, status, error.code]).toEqual([signature, 401, "SIGNATURE_MISMATCH"]);
  }
  const forged = { "x-hub-signature-256": sign("") };
  expect((await deliver(url, "{", forged)).status).toBe(401);
  expect((await deliver(url, "{}", { ...forged, "x-github-event": "ping" })).status).toBe(401);
  expect((await deliver(url, "{")).status).toBe(400);
  expect((await deliver(url, { action: "opened" })).error.field).toBe("repository.full_name");
  await settled(api, 0);

  const unset = await previewsHost({ previews: { github: { repos: githubConfig().repos } } });
  const withNone = { "x-hub-signature-256": sign(body, "") };
  expect((await deliver(unset.url, body, withNone)).status).toBe(401);
});

test("PV-55 a body over 25 MB gets 413 before it has ended, and one of 25 MB is taken", async () => {
  const { url } = await hooked();
  const declared = begin(url, { "content-length": 25 * MIB + 1 });
  declared.call.flushHeaders();
  expect(await declared.status).toBe(413);
  const chunked = begin(url);
  chunked.call.write(Buffer.alloc(25 * MIB + 1));
  expect(await chunked.status).toBe(413);
  expect((await deliver(url, JSON.stringify(payloadOf("closed")).padEnd(25 * MIB))).status).toBe(
    202,
  );
});

test("large unsigned bodies that never end keep no delivery out", async () => {
  const { url } = await hooked();
  const filler = Buffer.alloc(16 * MIB);
  const stalled = Array.from({ length: 4 }, () => begin(url));
  await Promise.all(stalled.map(({ call }) => new Promise((sent) => call.write(filler, sent))));
  expect((await deliver(url, payloadOf("closed"))).status).toBe(202);
  for (const { call } of stalled) call.end();
  expect(await Promise.all(stalled.map(({ status }) => status))).toEqual([401, 401, 401, 401]);
});

test("the pool of unchecked bodies drops the largest, and gets its room back", () => {
  const pool = new BodyPool(10_000);
  const [large, small, dribbled] = [pool.hold(), pool.hold(), pool.hold()];
  large.add(Buffer.alloc(9000));
  small.add(Buffer.alloc(1000));
  large.add(Buffer.alloc(1));
  for (let sent = 0; sent < 100; sent++) dribbled.add(Buffer.alloc(1));
  expect([large, small, dribbled].map((it) => it.bytes()?.length)).toEqual([
    undefined,
    1000,
    undefined,
  ]);

  for (const body of [large, small, dribbled]) body.release();
  const [fits, overflows] = [pool.hold(), pool.hold()];
  overflows.add(Buffer.alloc(10_001));
  fits.add(Buffer.alloc(9000));
  expect([fits, overflows].map((it) => it.bytes()?.length)).toEqual([9000, undefined]);
});

test("PV-56 four actions are followed, in both content types, and every other example does nothing", async () => {
  const { url, api } = await hooked();
  const others = [
    ...EXAMPLES.filter(({ name }) => name !== "pull_request").map((it) => [
      it.name,
      it.examples[0],
    ]),
    ...examplesOf("pull_request").flatMap((it) =>
      FOLLOWED.includes(it.action) ? [] : [["pull_request", it]],
    ),
  ];
  expect(others.map(([event]) => event)).toContain("ping");
  for (const [event, payload] of others) {
    expect([event, (await deliver(url, payload, { "x-github-event": event })).status]).toEqual([
      event,
      200,
    ]);
  }
  await settled(api, 0);

  const asForm = (payload) => new URLSearchParams({ payload: JSON.stringify(payload) }).toString();
  const form = { "content-type": "application/x-www-form-urlencoded" };
  await deliver(url, payloadOf("opened", 1));
  await deliver(url, payloadOf("reopened", 2));
  await deliver(
    url,
    asForm(payloadOf("synchronize", 3, 0, (it) => (it.pull_request.title = "a+b & 100% é"))),
    form,
  );
  await settled(api, 3);
  expect(await liveNumbers(api)).toEqual([1, 2, 3]);
  await deliver(url, asForm(payloadOf("closed", 1, 1)), form);
  await deliver(
    url,
    payloadOf("closed", 2, 1, (it) => (it.pull_request.merged = true)),
  );
  await settled(api, 5);
  expect(await liveNumbers(api)).toEqual([3]);
});

test("PV-57 the config decides, forks and unknown repositories open nothing, and the log says why", async () => {
  const { url, api, dir } = await hooked({ sampleRate: 0.5, ttlHours: 5 });
  const own = {
    sampleRate: 1,
    ttlHours: 300,
    redact: ["phone"],
    sourceYardId: "x",
    title: "a-private-title",
  };
  const fromFork = payloadOf(
    "opened",
    2,
    0,
    (it) => (it.pull_request.head.repo.full_name = "eve/x"),
  );
  await deliver(
    url,
    payloadOf("opened", 1, 0, (it) => Object.assign(it, own)),
  );
  await deliver(url, fromFork);
  await deliver(
    url,
    payloadOf("opened", 3, 0, (it) => (it.pull_request.head.repo = null)),
  );
  await deliver(
    url,
    payloadOf("opened", 4, 0, (it) => (it.repository.full_name = "acme/other")),
  );
  const events = (await settled(api, 4)).toSorted((a, b) => a.number - b.number);
  expect(events.map(({ state, message }) => `${state}: ${message}`)).toEqual([
    "done: Opened a preview.",
    expect.stringMatching(/^ignored: .*allowForks/),
    expect.stringMatching(/^ignored: .*allowForks/),
    "ignored: acme/other is not in previews.github.repos.",
  ]);
  expect((await api("list")).body.previews).toMatchObject([
    {
      key: `${REPO}#1`,
      sourceYardId: "shop",
      redacted: ["email"],
      sampleRate: 0.5,
      hoursRemaining: 5,
    },
  ]);
  const files = readdirSync(join(dir, "data"), { withFileTypes: true }).filter((it) => it.isFile());
  const stored = files.map(({ name }) => readFileSync(join(dir, "data", name), "latin1")).join();
  expect([stored.includes("acme/other"), stored.includes(own.title)]).toEqual([true, false]);

  const allowing = await hooked({ allowForks: true }, { dir });
  await deliver(allowing.url, fromFork);
  await eventually(async () => expect(await liveNumbers(api)).toEqual([1, 2]));
});

test("an event opens in its Yard's workspace, whose keys alone see it", async () => {
  const yards = { shop: { source: shopDatabase(), workspace: "team" } };
  const { url, api } = await previewsHost({ previews: { yards, github: githubConfig() } });
  const team = (route) => previewsApi(url, READER)(`${route}?workspace=team`);
  await deliver(url, payloadOf("opened"));
  await settled(team, 1);
  expect([await liveNumbers(team), await liveNumbers(api)]).toEqual([[2], []]);
  await settled(api, 0);
});

test("PV-58 a passing failure is tried again, and a lasting one is not", async () => {
  const [clock, source] = [manualClock(), shopDatabase()];
  const github = githubConfig();
  github.repos["acme/typo"] = { sourceYardId: "fine", redact: ["emial"], allowForks: true };
  const yards = { shop: { source, lockWaitSeconds: 0 }, fine: { source: shopDatabase() } };
  const { url, api } = await previewsHost({ previews: { yards, github }, clock });
  const lock = new DatabaseSync(source);
  lock.exec("BEGIN EXCLUSIVE");
  expect((await deliver(url, payloadOf("opened", 1))).status).toBe(202);
  await deliver(
    url,
    payloadOf("opened", 2, 0, (it) => (it.repository.full_name = "acme/typo")),
  );
  expect((await settled(api, 2)).toSorted((a, b) => a.number - b.number)).toMatchObject([
    { state: "retrying", code: "SOURCE_LOCKED" },
    { state: "failed", message: expect.stringContaining("emial") },
  ]);

  lock.close();
  await eventually(async () => {
    await clock.advance(1000);
    expect(await liveNumbers(api)).toEqual([1]);
  });
});

test("PV-59 an id or a body that was accepted does nothing more, not even a refresh", async () => {
  const clock = manualClock();
  const { url, api } = await hooked({}, { clock });
  const first = { "x-github-delivery": "first" };
  await deliver(url, payloadOf("opened"), first);
  await settled(api, 1);
  const { expiresAt } = await onlyPreview(api);
  await clock.advance(1000);

  const repeats = [
    await deliver(url, payloadOf("opened"), first),
    await deliver(url, payloadOf("opened")),
    await deliver(url, payloadOf("synchronize", 2, 1), first),
  ];
  expect(repeats.map(({ status, state }) => `${status} ${state}`)).toEqual(
    Array(3).fill("202 ignored"),
  );
  await settled(api, 1);
  expect((await onlyPreview(api)).expiresAt).toBe(expiresAt);

  await deliver(url, payloadOf("synchronize", 2, 1));
  await settled(api, 2);
  expect(Date.parse((await onlyPreview(api)).expiresAt)).toBeGreaterThan(Date.parse(expiresAt));
});

test("PV-59 after a month a pull request has one record, and a replay still opens nothing", async () => {
  const clock = manualClock();
  const first = await hooked({}, { clock });
  const payloads = [payloadOf("opened"), payloadOf("synchronize", 2, 1)];
  for (const payload of payloads) await deliver(first.url, payload);
  await settled(first.api, 2);
  await first.host.close();
  const monthLater = manualClock(clock.now() + 31 * 24 * 3_600_000);
  const { host, url, api } = await hooked({}, { clock: monthLater, dir: first.dir });
  await eventually(async () => expect(await liveNumbers(api)).toEqual([]));
  expect(await host.registry.port(storePort).count({ prefix: "previews/github/" })).toBe(1);

  for (const payload of payloads) await deliver(url, payload);
  await settled(api);
  expect(await liveNumbers(api)).toEqual([]);
});
