import { createHmac } from "node:crypto";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { describeStoragePlugin } from "@holdfast/file-pipeline/conformance";
import { readConfigFile } from "@holdfast/host";
import sharp from "sharp";
import { expect, onTestFinished, test, vi } from "vitest";
import { fileHost } from "../plugins/files/test/support.js";
import { example } from "../test-support/examples.js";
import { tempDir } from "../test-support/files.js";
import { eventually } from "../test-support/holdfast.js";
import { phonePhoto, picture } from "../test-support/images.js";

// For the tests that import an example themselves. A host supplies its own copy.
vi.mock("@picloom/plugin-sdk", () => import("../packages/interop/src/picloom/sdk.js"));

const pluginPaths = [example("picloom")];

/** A host whose pipeline has the instance "mine", made as the dashboard makes it. */
async function hostWith(type, pipeline, config = {}, secrets = {}, options = {}) {
  const host = await fileHost({ files: { guestUploads: true } }, { pluginPaths, ...options });
  const edits = (values) =>
    Object.fromEntries(
      Object.entries(values).map(([name, value]) => [`/${name}`, { action: "replace", value }]),
    );
  await host.call("instances.create", { id: "mine", type, config, secretEdits: edits(secrets) });
  const before = await host.call("files.pipeline.get");
  const changed = { ...before.pipeline, ...pipeline };
  await host.call("files.pipeline.set", { pipeline: changed, expectedVersion: before.version });

  async function replaceSecrets(values) {
    const { version } = await host.call("instances.get", { id: "mine" });
    await host.call("instances.update", {
      id: "mine",
      expectedVersion: version,
      secretEdits: edits(values),
    });
  }
  return { ...host, replaceSecrets };
}

/** Stands in for a WebDAV server: one folder, in memory. */
async function webdav() {
  const folder = { password: "first password", files: new Map(), stalled: undefined, url: "" };
  async function answer(req, res) {
    const signedIn = req.headers.authorization === `Basic ${btoa(`ada:${folder.password}`)}`;
    if (!signedIn) return res.writeHead(401).end();
    if (folder.stalled) return folder.stalled.push(res);
    if (req.headers["if-none-match"] && folder.files.has(req.url)) return res.writeHead(412).end();
    if (req.method === "PUT") folder.files.set(req.url, await buffer(req));
    if (!folder.files.has(req.url)) return res.writeHead(404).end();
    if (req.method === "DELETE") folder.files.delete(req.url);
    return res.end(req.method === "GET" ? folder.files.get(req.url) : undefined);
  }
  const server = createServer(
    (req, res) => void answer(req, res).catch(() => res.destroy()),
  ).listen(0, "127.0.0.1");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  await once(server, "listening");
  folder.url = `http://127.0.0.1:${server.address().port}/dav/`;
  return folder;
}

/** Calls an example's runtime without a host, which would make a new one for each saved secret. */
async function numberedPath(services) {
  const { default: definition } = await import("./picloom/numbered-path/src/index.js");
  const runtime = await definition.createInstance({ services });
  const { signal } = new AbortController();
  return async () => (await runtime.generate({ metadata: {} }, { signal })).logicalKey;
}

const signed = (key, number) =>
  `${number}-${createHmac("sha256", key).update(String(number)).digest("hex").slice(0, 12)}`;

async function processed(host, { id, ownerId }) {
  let file;
  await eventually(async () => {
    file = await host.call("files.get", { id, ownerId });
    expect(file.processing.status).toBe("done");
  });
  return file;
}

test("the examples' config shows tags and a processing result after one upload", async () => {
  const { instances, files, plugins } = await readConfigFile(example("holdfast.config.json5"));
  expect(plugins.load.paths).toContain("./picloom");
  const host = await fileHost({ instances, files }, { pluginPaths });
  expect(host.host.registry.plugins().flatMap(({ diagnostics }) => diagnostics)).toEqual([]);

  const file = await processed(host, await host.upload(await phonePhoto(6)));

  expect(file.tags.map(({ name }) => name)).toContain("portrait");
  expect(file.tags).toHaveLength(2);
  expect(file.processing.results[0].details.colour).toMatch(/^#[0-9a-f]{6}$/);
  const small = await sharp(await host.download(file, "?width=24&blur=2")).metadata();
  expect(small).toMatchObject({ format: "webp", width: 24, height: 32 });
});

test("IS-3 IS-25 numbered-path gives each of many uploads at once a number of its own", async () => {
  const signingKey = "a key of some length";
  const host = await hostWith("example.numbered-path", { path: "mine" }, {}, { signingKey });
  const numbers = Array.from({ length: 12 }, (_, index) => index + 1);

  const files = await Promise.all(numbers.map((number) => host.upload(`file ${number}`)));

  const names = files.map(({ url }) => url.split("/").at(-1));
  expect(new Set(names)).toEqual(new Set(numbers.map((it) => `${signed(signingKey, it)}.bin`)));
});

test("IS-21 IS-27 numbered-path signs with the latest key, and keeps it out of its state", async () => {
  let [signingKey, state] = ["first", {}];
  const next = await numberedPath({
    readSecrets: async () => ({ value: { signingKey }, version: 1 }),
    readState: async () => ({ value: state, version: 1 }),
    updateState: async (value) => void (state = value),
  });
  expect(await next()).toBe(`${signed("first", 1)}.bin`);
  signingKey = "second";
  expect(await next()).toBe(`${signed("second", 2)}.bin`);
  expect(state).toEqual({ last: 2 });
});

describeStoragePlugin("webdav-storage", async () => {
  const { default: definition } = await import("./picloom/webdav-storage/src/index.js");
  const { url, password } = await webdav();
  return { definition, config: { folderUrl: url, user: "ada" }, secrets: { password } };
});

test("IS-21 webdav-storage sends the password that is stored at that moment", async () => {
  const { default: definition } = await import("./picloom/webdav-storage/src/index.js");
  const folder = await webdav();
  const services = { readSecrets: async () => ({ value: { password: folder.password } }) };
  const config = { folderUrl: folder.url, user: "ada" };
  const storage = await definition.createInstance({ config, services });
  for (const password of ["first password", "second password"]) {
    folder.password = password;
    // A wrong password would give ACCESS_DENIED.
    const reading = storage.read({ storageKey: "absent" }, {});
    await expect(reading).rejects.toMatchObject({ code: "NOT_FOUND" });
  }
});

async function hostOnWebdav() {
  const folder = await webdav();
  const config = { folderUrl: folder.url, user: "ada" };
  const secrets = { password: folder.password };
  const host = await hostWith("example.webdav-storage", { storage: "mine" }, config, secrets);
  return { folder, host };
}

test("webdav-storage writes, reads and deletes, also after its password has changed", async () => {
  const { folder, host } = await hostOnWebdav();
  const photo = await phonePhoto();
  const file = await host.upload(photo);
  expect([...folder.files.values()]).toEqual([photo]);

  folder.password = "second password";
  expect(await (await host.post(photo)).text()).toContain("PLUGIN_ACCESS_DENIED");
  await host.replaceSecrets({ password: folder.password });
  expect(await host.download(file)).toEqual(photo);

  await host.call("files.delete", { id: file.id });
  await eventually(async () => expect(folder.files.size).toBe(0));
});

test("IS-42 webdav-storage ends its request when the reader leaves", async () => {
  const { folder, host } = await hostOnWebdav();
  const { url } = await host.upload("text");
  folder.stalled = [];
  const leave = new AbortController();
  const reading = fetch(url, { signal: leave.signal });
  await eventually(async () => expect(folder.stalled).toHaveLength(1));

  leave.abort();

  await expect(reading).rejects.toThrow("aborted");
  await eventually(async () => expect(folder.stalled[0].closed).toBe(true));
});

test("minimum-size rejects a small image, and a reload takes up its new code", async () => {
  const dir = tempDir();
  cpSync(example("picloom", "minimum-size"), dir, { recursive: true });
  const upload = [{ instance: "mine", onNotApplicable: "skip" }];
  const type = "example.minimum-size:upload";
  const host = await hostWith(type, { upload }, { pixels: 50 }, {}, { pluginPaths: [dir] });
  const refusal = async () => (await (await host.post(await phonePhoto())).json()).error.message;
  await host.upload(await phonePhoto(1, { width: 50, height: 50 }));
  await host.upload("no image");
  expect(await refusal()).toContain("A side has 48 pixels, and needs at least 50.");

  const source = join(dir, "src/index.ts");
  writeFileSync(source, readFileSync(source, "utf8").replace("A side has", "It has only"));
  await host.call("plugins.reload", { plugins: [{ pluginId: "example.minimum-size" }] });

  expect(await refusal()).toContain("It has only 48 pixels");
});

test("FP-29 blur answers with a whole, smoother image, and only when asked", async () => {
  const access = [{ instance: "mine", params: ["blur"] }];
  const { upload, download } = await hostWith("example.blur:access", { access });
  const original = await picture().png().toBuffer();
  const file = await upload(original);
  const sharpness = async (bytes) => (await sharp(bytes).stats()).sharpness;

  expect(await download(file)).toEqual(original);
  expect(await sharpness(await download(file, "?blur=8"))).toBeLessThan(
    (await sharpness(original)) / 4,
  );
});

test("FP-10 main-colour finds a guest's colour too, but tags only an owner's file", async () => {
  const host = await hostWith("example.main-colour:post_save", {
    postSave: [{ instance: "mine" }],
  });
  const navy = await sharp({ create: { width: 8, height: 8, channels: 3, background: "#080888" } })
    .png()
    .toBuffer();
  const processing = { results: [{ details: { colour: "#080888" } }] };

  const owned = await processed(host, await host.upload(navy));
  const guests = await processed(host, await host.upload(navy, "navy.png", {}));

  expect(owned).toMatchObject({ processing, tags: [{ name: "dark" }] });
  expect(guests).toMatchObject({ processing, tags: [] });
});
