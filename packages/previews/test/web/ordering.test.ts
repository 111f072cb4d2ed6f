import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { configFile, eventually, serve } from "../../../../test-support/holdfast.js";
import { previewsApi, previewsHost, shopDatabase } from "../../../../test-support/previews.js";
import { deliver, examplesOf, githubConfig, liveNumbers, payloadOf, settled } from "./support.js";

const HISTORIES = [
  { events: ["opened@1", "synchronize@2", "closed@3"], endsLive: false },
  { events: ["opened@1", "closed@2", "reopened@3"], endsLive: true },
  { events: ["synchronize@1", "closed@1"], endsLive: false },
  { events: ["opened@1", "closed@2", "reopened@3", "closed@4"], endsLive: false },
];

function ordersOf(items) {
  if (items.length === 0) return [[]];
  return items.flatMap((item, at) =>
    ordersOf(items.toSpliced(at, 1)).map((rest) => [item, ...rest]),
  );
}

/** Each order of each history is a pull request of its own. */
function pullRequestsOf(histories) {
  const orders = histories.flatMap(({ events, endsLive }) =>
    ordersOf(events).map((order) => ({ order, endsLive })),
  );
  return orders.map(({ order, endsLive }, index) => ({
    number: index + 1,
    endsLive,
    payloads: order.map((it) => payloadOf(it.split("@")[0], index + 1, Number(it.split("@")[1]))),
  }));
}

const liveAmong = (all) => all.filter(({ endsLive }) => endsLive).map(({ number }) => number);
const previews = { github: githubConfig() };

test("PV-60 events end in the right state in every order, when each is done before the next", async () => {
  const { url, api } = await previewsHost({ previews });
  const all = pullRequestsOf(HISTORIES);
  for (let turn = 0; turn < 4; turn++) {
    for (const { payloads } of all) if (payloads[turn]) await deliver(url, payloads[turn]);
    const events = await settled(api);
    expect(events.filter(({ state }) => !["done", "ignored"].includes(state))).toEqual([]);
  }
  expect(await liveNumbers(api)).toEqual(liveAmong(all));
}, 120_000);

test("PV-59 PV-60 so they do when two hosts on one store are each sent all of them at once", async () => {
  const dir = tempDir({});
  const hosts = [await previewsHost({ previews, dir }), await previewsHost({ previews, dir })];
  const all = pullRequestsOf(HISTORIES.slice(0, 3));
  const payloads = all.flatMap((it) => it.payloads);
  for (const payload of payloads) {
    const answers = await Promise.all(hosts.map(({ url }) => deliver(url, payload)));
    expect(answers.map(({ state }) => state).sort((a, b) => a.localeCompare(b))).toEqual([
      "ignored",
      "queued",
    ]);
  }
  await settled(hosts[0].api, payloads.length);
  expect(await liveNumbers(hosts[1].api)).toEqual(liveAmong(all));
}, 120_000);

test("PV-60 GitHub's examples as they are, backwards and then replayed, leave no preview", async () => {
  const { url, api } = await previewsHost({ previews });
  const examples = examplesOf("pull_request");
  for (const payload of [...examples.toReversed(), ...examples]) await deliver(url, payload);
  expect((await settled(api)).map(({ action }) => action)).toContain("reopened");
  expect(await liveNumbers(api)).toEqual([]);
});

test("PV-58 events that were answered are worked on after the host is killed", async () => {
  const source = shopDatabase();
  const dir = tempDir(
    configFile({}, { previews: { ...previews, yards: { shop: { source, lockWaitSeconds: 60 } } } }),
  );
  const start = () => serve(dir, "--data", join(dir, "data"));
  const lock = new DatabaseSync(source);
  lock.exec("BEGIN EXCLUSIVE");

  const first = await start();
  const sent = [
    payloadOf("opened", 1),
    payloadOf("opened", 2),
    payloadOf("closed", 2, 1),
    payloadOf("opened", 3),
  ];
  for (const payload of sent) expect((await deliver(first.url, payload)).status).toBe(202);
  expect(await liveNumbers(previewsApi(first.url, first.token))).toEqual([]);
  await first.stop("SIGKILL");
  lock.close();

  const second = await start();
  const api = previewsApi(second.url, second.token);
  await eventually(async () => expect(await liveNumbers(api)).toEqual([1, 3]));
  expect((await deliver(second.url, sent[0])).state).toBe("ignored");
  await settled(api, 4);
  expect(await liveNumbers(api)).toEqual([1, 3]);
}, 120_000);
