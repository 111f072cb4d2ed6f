import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { gateway } from "@holdfast/gateway/plugin";
import { definePlugin } from "@holdfast/registry-core";
import { expect, test } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { eventually } from "../../../../test-support/holdfast.js";
import { SAMPLES, truncated } from "../../../../test-support/images.js";
import { networkOf } from "../../src/http/guest-limit.js";
import {
  BOUNDARY,
  descriptor,
  failureOf,
  filePlugin,
  FORM_END,
  jsonOf,
  partHead,
  startHost,
  TOKENS,
} from "./support.js";

const SMALL = { limits: { maxUploadBytes: 100_000 } };

test("a file is uploaded, listed, read and deleted", async () => {
  const host = await startHost();
  const bytes = await SAMPLES.png.make();
  const file = await host.upload(bytes, { name: "WRONG.JPG" });
  expect(file).toMatchObject({ ownerId: "main", metadata: { mimeType: "image/png", width: 64 } });
  expect(Buffer.from(await (await fetch(file.url)).arrayBuffer())).toEqual(bytes);
  expect(await host.listed()).toEqual([file]);
  expect(await (await host.api(`/${file.id}`)).json()).toEqual(file);

  expect((await host.api(`/${file.id}`, { method: "DELETE" })).status).toBe(200);
  expect(await failureOf(host.api(`/${file.id}`))).toEqual([404, "NOT_FOUND"]);
  expect(await failureOf(fetch(file.url))).toEqual([404, "NOT_FOUND"]);
});

test("names keep their letters and lose their folders", async () => {
  const host = await startHost();
  for (const [name, kept] of [
    ["夏の写真 ü🌅.txt", "夏の写真 ü🌅.txt"],
    ["../../up/notes.txt", "notes.txt"],
    ["C:\\Users\\Ana\\notes.txt", "notes.txt"],
    ['say "hi"; 100%.txt', 'say "hi"; 100%.txt'],
    ["..", null],
  ]) {
    const file = await host.upload("text", { name });
    expect(file.originalName).toBe(kept);
    expect(await (await fetch(file.url)).text()).toBe("text");
  }
});

test("fifty uploads of one name at once get fifty URLs, each with its own bytes", async () => {
  const host = await startHost();
  const texts = Array.from({ length: 50 }, (_, index) => `number ${index}`);
  const files = await Promise.all(texts.map((text) => host.upload(text)));
  expect(await Promise.all(files.map(async ({ url }) => (await fetch(url)).text()))).toEqual(texts);

  const first = await jsonOf(host.api("?limit=30"));
  const rest = await jsonOf(host.api(`?cursor=${encodeURIComponent(first.cursor)}`));
  expect([first.files.length, rest.files.length]).toEqual([30, 20]);
  expect(await failureOf(host.api("?limit=many"))).toEqual([400, "INVALID_INPUT"]);
});

test("one owner cannot list, read, delete or attach another's items", async () => {
  const host = await startHost();
  const tag = await host.service.tags.create("main", { name: "mine" });
  const query = `?tagId=${tag.id}`;
  const { id, tags } = await host.upload("text", { query });
  expect(tags).toEqual([{ id: tag.id, name: "mine" }]);

  const token = TOKENS.ana;
  expect(await (await host.api("", { token })).json()).toEqual({ files: [] });
  for (const method of ["GET", "DELETE"]) {
    expect(await failureOf(host.api(`/${id}`, { token, method }))).toEqual([404, "NOT_FOUND"]);
  }
  expect(await failureOf(host.post("text", { token, query }))).toEqual([400, "INVALID_INPUT"]);
  expect(await host.listed()).toHaveLength(1);
});

test("an upload needs a token that may write", async () => {
  const host = await startHost();
  const withToken = (token: string) => failureOf(host.post("text", { token }));
  expect(await withToken("")).toEqual([401, "AUTH_TOKEN_MISSING"]);
  expect(await withToken("wrong")).toEqual([401, "AUTH_TOKEN_MISMATCH"]);
  expect(await withToken(TOKENS.reader)).toEqual([403, "MISSING_SCOPE"]);
  const deleting = host.api("/any", { method: "DELETE", token: TOKENS.reader });
  expect(await failureOf(deleting)).toEqual([403, "MISSING_SCOPE"]);
  expect(await failureOf(host.api("", { method: "PUT" }))).toEqual([405, "METHOD_NOT_ALLOWED"]);
});

test("guests may only upload, and only at their rate", async () => {
  const clock = manualClock();
  const host = await startHost({ clock, files: { guestUploads: true, guestUploadsPerMinute: 2 } });
  const guest = { token: "" };
  const file = await host.upload("one", guest);
  expect(file.ownerId).toBeNull();
  await host.upload("two", guest);
  const refused = await host.post("three", guest);
  expect(refused.headers.get("retry-after")).toBe("30");
  expect(await failureOf(refused)).toEqual([429, "RATE_LIMITED"]);
  await host.upload("with a token");
  await clock.advance(30_000);
  await host.upload("three", guest);

  expect((await host.post("text", { token: "wrong" })).status).toBe(401);
  expect((await host.api("", guest)).status).toBe(401);
  expect((await host.api(`/${file.id}`, { ...guest, method: "DELETE" })).status).toBe(401);
});

test("the addresses of one IPv6 network share a guest's rate", () => {
  expect(networkOf("2001:db8::1")).toBe(networkOf("2001:db8:0:0:1:2:3:4"));
  expect(networkOf("2001:db8::1")).not.toBe(networkOf("2001:db8:0:1::1"));
  expect(networkOf("::ffff:192.0.2.1")).not.toBe(networkOf("::ffff:192.0.2.2"));
});

test("FP-42: the query reaches an upload step, whose refusal is a 422", async () => {
  const upload = descriptor(
    () => ({
      check: async () => ({ status: "applicable" }),
      process: async ({ params }) => ({ status: "reject", reason: `Not ${params.n + 1}.` }),
    }),
    { n: { type: "integer" } },
  );
  const host = await startHost({
    plugins: [filePlugin("picky", { kind: "processor", stages: { upload } })],
    instances: { picky: { type: "test.picky:upload" } },
    files: { pipeline: { upload: [{ instance: "picky", params: ["n"] }] } },
  });
  const refused = await host.post("text", { query: "?n=2" });
  expect(await refused.clone().text()).toContain("Not 3.");
  expect(await failureOf(refused)).toEqual([422, "REJECTED"]);
  expect(await failureOf(host.post("text", { query: "?n=x" }))).toEqual([400, "INVALID_PARAMS"]);
});

test("a bad form or image is refused by name, and leaves nothing", async () => {
  const host = await startHost();
  const send = (body: string, type = `multipart/form-data; boundary=${BOUNDARY}`) =>
    failureOf(host.api("", { method: "POST", body, headers: { "content-type": type } }));
  expect(await send("text", "image/png")).toEqual([415, "NOT_MULTIPART"]);
  expect(await send("text", "multipart/form-data")).toEqual([400, "INVALID_REQUEST"]);
  for (const body of [
    "",
    `${partHead()}cut short`,
    `${partHead("other")}cut short`,
    `${partHead("other")}text${FORM_END}`,
    `${partHead()}one\r\n${partHead()}two${FORM_END}`,
    `${partHead()}whole\r\n${partHead("other")}cut short`,
  ]) {
    expect([body, ...(await send(body))]).toEqual([body, 400, "INVALID_REQUEST"]);
  }
  const broken = truncated(await SAMPLES.png.make());
  expect(await failureOf(host.post(broken))).toEqual([422, "INVALID_IMAGE"]);
  expect([await host.listed(), host.onDisk()]).toEqual([[], []]);
});

test("other fields of the form are passed over", async () => {
  const host = await startHost();
  const body = new FormData();
  body.append("before", "text");
  body.append("preview", new Blob(["other"]));
  body.append("file", new Blob(["this one"]));
  body.append("after", "text");
  const file = await jsonOf(host.api("", { method: "POST", body }));
  expect(await (await fetch(file.url)).text()).toBe("this one");
});

test("FP-35: the limit of bytes is exact, and may be above the gateway's", async () => {
  const host = await startHost({ files: SMALL });
  await host.upload("a".repeat(100_000));
  for (const size of [100_001, 140_000, 8_000_000]) {
    expect(await failureOf(host.post("a".repeat(size)))).toEqual([413, "FILE_TOO_LARGE"]);
  }
  const roomy = await startHost({ files: { limits: { maxUploadBytes: 30e6 } } });
  expect((await roomy.upload(Buffer.alloc(27e6))).metadata.byteSize).toBe(27e6);
});

test("a length over the limit is refused before the body, and the client may go on sending", async () => {
  const host = await startHost({ files: SMALL });
  const client = await host.beginUpload("content-length: 30000000", "connection: close");
  await eventually(() => expect(client.received).toMatch(/^HTTP\/1.1 413.*FILE_TOO_LARGE/s));
  // A connection that was closed under the client would fail this write.
  const closed = once(client.socket, "close");
  client.socket.write(Buffer.alloc(30e6), (error) => error && client.socket.emit("error", error));
  expect(await closed).toEqual([false]);
  expect(client.socket.bytesWritten).toBeGreaterThan(30e6);
});

test.for(["file", "other"])("a body with no length is stopped in the field %s", async (field) => {
  const clock = manualClock();
  const host = await startHost({ files: SMALL, clock });
  const client = await host.beginUpload("transfer-encoding: chunked");
  client.socket.write(`ffffff\r\n${partHead(field)}${"a".repeat(300_000)}`);
  await eventually(() => expect(client.received).toMatch(/^HTTP\/1.1 413/));
  expect(host.onDisk()).toEqual([]);

  const closed = once(client.socket, "close");
  await clock.advance(30_000);
  await closed;
});

test("an upload that is broken off or stalls leaves nothing", async () => {
  const clock = manualClock();
  const host = await startHost({ clock });
  const begin = async () => {
    const client = await host.beginUpload("content-length: 15000000");
    client.socket.write(partHead());
    // Too much to be kept in memory.
    client.socket.write(randomBytes(9_000_000));
    await eventually(() => expect(host.onDisk()).toHaveLength(1));
    return client;
  };

  (await begin()).socket.destroy();
  await eventually(() => expect(host.onDisk()).toEqual([]));

  const stalled = await begin();
  await eventually(async () => {
    await clock.advance(10_000);
    expect(stalled.received).toMatch(/^HTTP\/1.1 408.*UPLOAD_STALLED/s);
  });
  expect([await host.listed(), host.onDisk()]).toEqual([[], []]);
});

test("a plugin's own route at /api/files keeps its requests", async () => {
  const older = definePlugin({
    id: "older",
    uses: [gateway],
    register: (api) =>
      api.registerHttpRoute({
        path: "/api/files",
        auth: "plugin",
        handler: (_req, res) => void res.end("the plugin's"),
      }),
  });
  const host = await startHost({ plugins: [older] });
  expect(await (await host.api()).text()).toBe("the plugin's");
  await host.registry.unload("older");
  expect(await host.listed()).toEqual([]);
});

test("a file is not stored until the rest of its form has come", async () => {
  const host = await startHost();
  const [first, rest] = [
    `${partHead()}${"one".repeat(3_000_000)}\r\n${partHead("other")}`,
    `\r\n${partHead()}two${FORM_END}`,
  ];
  const client = await host.beginUpload(`content-length: ${first.length + 200 + rest.length}`);
  client.socket.write(first + "x".repeat(200));
  await eventually(() => expect(host.onDisk()).not.toEqual([]));
  const later = await host.upload("later");
  client.socket.write(rest);
  await eventually(() => expect(client.received).toMatch(/^HTTP\/1.1 \d+/));
  expect(client.received).toContain("several files");
  expect(await host.listed()).toEqual([later]);
});
