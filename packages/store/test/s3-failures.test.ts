import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { inspect } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { seaweedForFile } from "../../../test-support/seaweed.js";
import { collect } from "../src/conformance-support.js";
import { s3Files } from "../src/s3.js";

const seaweed = seaweedForFile({ awaitWrites: false });
const KEYS = { bucket: "bucket", accessKeyId: "id", secretAccessKey: "a-secret-of-ours" };
const EMPTY_LISTING = "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>";
vi.setConfig({ testTimeout: 120_000 });

/** The failure that every kind of call gives. It must not show the secret. */
async function failureOf(config) {
  const files = s3Files(config);
  const calls = [
    files.write("a", Buffer.of()),
    files.read("a"),
    files.stat("a"),
    files.delete("a"),
    collect(files.list("")),
  ];
  const reasons = (await Promise.allSettled(calls)).map(({ reason }) => reason);
  expect(new Set(reasons.map(String)).size).toBe(1);
  expect(inspect(reasons, { depth: 9 })).not.toContain(config.secretAccessKey);
  return reasons[0];
}

const saying = (pattern) => expect.stringMatching(pattern);

/** For what a sound server cannot be made to do. */
async function brokenServer(answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { ...KEYS, endpoint: `http://127.0.0.1:${server.address().port}` };
}

test.for([
  ["secretAccessKey", "the-wrong-secret", "S3_ACCESS_DENIED", /Check secretAccessKey/],
  ["accessKeyId", "unknown", "S3_ACCESS_DENIED", /Check accessKeyId/],
  ["bucket", "misspelt", "S3_NO_BUCKET", /"misspelt" at http.* does not exist/],
])("a wrong %s is named, and is not retryable", async ([field, value, code, message], context) => {
  const config = { ...(await seaweed(context)).config(), [field]: value };
  expect(await failureOf(config)).toMatchObject({
    code,
    message: saying(message),
    retryable: false,
  });
});

test("settings with stray spaces and slashes mean the same", async (context) => {
  const config = (await seaweed(context)).config();
  await s3Files(config).write("a", Buffer.of());
  const typed = s3Files({
    ...config,
    endpoint: ` ${config.endpoint}/`,
    prefix: `/${config.prefix}/`,
    secretAccessKey: `${config.secretAccessKey}\r\n`,
  });
  expect(await typed.stat("a")).toMatchObject({ size: 0 });
});

test.for([
  ["endpoint", "127.0.0.1:1"],
  ["endpoint", "http://id:a-secret-of-ours@127.0.0.1:1"],
  ["endpoint", "http://127.0.0.1:1/bucket"],
  ["bucket", "s3://bucket"],
  ["prefix", "a/../b"],
  ["secretAccessKey", "a-secret-of-ours and more"],
])("the %s %s is refused at once, and not quoted", ([field, value]) => {
  const open = () => s3Files({ ...KEYS, endpoint: "http://127.0.0.1:1", [field]: value });
  const message = expect.not.stringContaining(value);
  expect(open).toThrow(expect.objectContaining({ code: "S3_INVALID_CONFIG", field, message }));
});

test("while the server is down calls fail retryably, and then they work again", async (context) => {
  const server = await seaweed(context);
  const config = server.config();
  const files = s3Files(config);
  await server.halt();
  const down = { code: "S3_UNAVAILABLE", retryable: true };
  expect(await failureOf(config)).toMatchObject({
    ...down,
    message: saying(/cannot be reached \(ECONNREFUSED\)/),
  });
  await expect(files.stat("a")).rejects.toMatchObject(down);
  await server.restart();
  expect(await files.write("a", Buffer.of())).toMatchObject({ size: 0 });
});

test("a server that never answers is given up", async () => {
  const config = { ...(await brokenServer(() => {})), timeoutMs: 100 };
  expect(await failureOf(config)).toMatchObject({
    code: "S3_TIMEOUT",
    retryable: true,
    message: saying(/100 ms/),
  });
});

test("a web page in place of S3 is not taken for an empty bucket", async () => {
  const config = await brokenServer((_, res) => res.end("<!doctype html><p>Sign in"));
  expect(await failureOf(config)).toMatchObject({
    code: "S3_FAILED",
    message: saying(/as S3 does/),
  });
});

test.for([
  ["stalls", "S3_TIMEOUT", () => {}],
  ["breaks off", "S3_UNAVAILABLE", (res) => res.socket.end()],
])("a download that %s fails, and gives no short file", async ([, code, then]) => {
  const config = await brokenServer((req, res) => {
    if (req.url.includes("list-type")) res.end(EMPTY_LISTING);
    else res.writeHead(200, { "content-length": 8 }).write("half", () => then(res));
  });
  const reading = s3Files({ ...config, timeoutMs: 2000 }).read("a");
  await expect(reading.then(text)).rejects.toMatchObject({ code, retryable: true });
});

test("a passing 503 is tried again", async () => {
  let requests = 0;
  const config = await brokenServer((_, res) =>
    res.writeHead(++requests < 3 ? 503 : 200).end(EMPTY_LISTING),
  );
  expect([await collect(s3Files(config).list("")), requests]).toEqual([[], 3]);
});
