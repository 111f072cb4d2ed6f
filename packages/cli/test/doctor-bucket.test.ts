import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { expect, onTestFinished, test } from "vitest";
import { makeCertificate } from "../../../test-support/certificate.js";
import { tempDir } from "../../../test-support/files.js";
import { BIN, startNode } from "../../../test-support/holdfast.js";

const EMPTY_LISTING = "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>";

test("doctor reads the bucket, and says how to trust its certificate", async (context) => {
  const { cert, key } = makeCertificate(context);
  const tls = { cert: readFileSync(cert), key: readFileSync(key) };
  const server = createServer(tls, ({ method }, response) => {
    response.writeHead(method === "HEAD" ? 404 : 200).end(EMPTY_LISTING);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const endpoint = `https://127.0.0.1:${server.address().port}`;
  const s3 = { endpoint, bucket: "ours", accessKeyId: "id", secretAccessKey: "a-secret-of-ours" };
  const config = { gateway: { port: 0 }, storage: { s3 } };
  const dir = tempDir({ "holdfast.config.json5": JSON.stringify(config) });
  const doctor = (env = {}) => startNode(dir, [BIN, "doctor"], env).ended;

  expect(await doctor()).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/error +bucket .*SELF_SIGNED.*NODE_EXTRA_CA_CERTS/),
  });
  expect(await doctor({ NODE_EXTRA_CA_CERTS: cert })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/ok +bucket +ours can be read/),
  });
}, 120_000);
