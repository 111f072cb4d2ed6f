import { existsSync } from "node:fs";
import { join } from "node:path";
import { describeStoragePlugin } from "@holdfast/file-pipeline/conformance";
import { filesPort, mediaPort } from "@holdfast/registry-core";
import { s3Uploads } from "@holdfast/store/s3";
import sharp from "sharp";
import { expect, test, vi } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { startPostgres } from "../../../test-support/postgres.js";
import { seaweedForFile } from "../../../test-support/seaweed.js";
import { sharedStorage } from "../src/shared-storage.js";
import { fileHost, sizeOf } from "./support.js";

const seaweed = seaweedForFile();
const PATIENTLY = { timeout: 60_000 };
vi.setConfig({ testTimeout: 120_000 });

describeStoragePlugin("the host's bucket", async (context) => {
  const uploads = s3Uploads((await seaweed(context)).config());
  return { definition: sharedStorage({ uploads, earlierDirectory: tempDir() }) };
});

async function keysIn(server, { prefix }) {
  const listing = await (await server.request(`/holdfast?list-type=2&prefix=${prefix}/`)).text();
  return [...listing.matchAll(/<Key>[^/]*\/([^<]*[^/<])<\/Key>/g)].map(([, key]) => key);
}

test("what one replica stores is read, resized and deleted at another", async (context) => {
  const server = await seaweed(context);
  const postgres = await startPostgres(context);
  context.onTestFinished(() => postgres.stop());
  const s3 = server.config();
  const config = { store: { url: await postgres.createDatabase() }, storage: { s3 } };
  const shared = { token: "a-shared-token", variables: { HOLDFAST_SECRET_KEY: "ab".repeat(32) } };
  const [a, b] = [await fileHost(config, shared), await fileHost(config, shared)];

  const create = { width: 40, height: 20, channels: 3, background: "red" };
  const png = await sharp({ create }).png().toBuffer();
  const file = await a.upload(png, "café 100%.png");
  const atB = { url: new URL(file.url).pathname };
  expect(await b.download(atB)).toEqual(png);
  expect(await sizeOf(await b.download(atB, "?width=10"))).toEqual([10, 5]);
  expect(await keysIn(server, s3)).toEqual([expect.stringMatching(/^uploads\/\d{4}\/.*\.png$/)]);
  await b.call("files.delete", { id: file.id });
  expect((await fetch(file.url)).status).toBe(404);
  await expect.poll(() => keysIn(server, s3), PATIENTLY).toEqual([]);

  await a.host.registry.port(filesPort).write("blob", png);
  expect(await b.host.registry.port(filesPort).stat("blob")).toMatchObject({ size: png.length });

  const { id } = await a.host.registry
    .port(mediaPort)
    .save("all", { bytes: png, extension: "png" });
  const mediaAtB = () =>
    fetch(`${b.url}/__openclaw__/media/files/${id}`, {
      headers: { authorization: `Bearer ${shared.token}`, range: "bytes=1-3" },
    });
  expect(await (await mediaAtB()).text()).toBe("PNG");
  await a.host.registry.port(mediaPort).delete(id);
  expect((await mediaAtB()).status).toBe(404);
  await Promise.all([a.host.close(), b.host.close()]);
});

test("a file from before the switch keeps opening, keeps its key, and can be deleted", async (context) => {
  const s3 = (await seaweed(context)).config();
  const dir = tempDir({ "plugins/.keep": "" });
  const before = await fileHost({}, {}, dir);
  const file = await before.upload(Buffer.from("from the disk"), "old.txt");
  await before.host.close();

  const after = await fileHost({ storage: { s3 } }, {}, dir);
  const url = new URL(file.url).pathname;
  expect(String(await after.download({ url }))).toBe("from the disk");
  const storageKey = url.replace("/api/files/public/", "");
  const earlierDirectory = join(after.dataDir, "uploads");
  const storage = await sharedStorage({
    uploads: s3Uploads(s3),
    earlierDirectory,
  }).createInstance();
  await expect(storage.write({ storageKey }, {})).rejects.toMatchObject({ code: "CONFLICT" });

  await after.call("files.delete", { id: file.id });
  await expect.poll(() => existsSync(join(earlierDirectory, storageKey)), PATIENTLY).toBe(false);
});

test("a wrong key is named at an upload, and plugins are not shown the settings", async (context) => {
  const s3 = { ...(await seaweed(context)).config(), secretAccessKey: "the-wrong-secret" };
  const { host, post } = await fileHost({ storage: { s3 } });
  const { error } = await (await post(Buffer.from("text"))).json();
  expect(error.message).toMatch(/refused the key.*Check secretAccessKey/);
  expect(host.registry.config).toEqual({});
  expect(host.registry.secrets.redact("is the-wrong-secret")).not.toContain("wrong");
});
