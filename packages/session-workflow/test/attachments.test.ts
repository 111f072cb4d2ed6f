import { randomBytes } from "node:crypto";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { mediaPort, provide } from "@holdfast/registry-core";
import { expect, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { invalid, MAIN, testHost } from "./support.js";

const PDF = "%PDF-1.7\n";

async function ready(files, pluginOptions, hostOptions) {
  const dir = tempDir({ "a.txt": "hello", "doc.bin": PDF, ...files });
  const host = await testHost({ dir, ...hostOptions });
  await host.service.patchSession({ key: "main" });
  const api = await host.load("p", undefined, pluginOptions);
  const attach = (paths, fields) =>
    api.session.workflow.sendSessionAttachment({
      sessionKey: "main",
      files: paths.map((path) => ({ path })),
      ...fields,
    });
  async function storedFiles() {
    const keys = [];
    for await (const { key } of host.files.list("")) keys.push(key);
    return keys;
  }
  return { host, attach, storedFiles };
}

test("WF-15 an external plugin needs the attachments grant", async () => {
  const barred = await ready({}, { origin: "external", settings: { grants: ["schedule"] } });
  expect((await barred.attach(["a.txt"])).ok).toBe(false);
  expect(barred.host.registry.status("p")).toMatchObject({
    status: "degraded",
    diagnostics: [{ code: "GRANT_MISSING", remedy: expect.stringContaining("attachments") }],
  });
  const granted = await ready({}, { origin: "external", settings: { grants: ["attachments"] } });
  expect((await granted.attach(["a.txt"])).ok).toBe(true);
});

test("shared media can be attached by the path that another replica gave it", async () => {
  const copy = { path: join(tempDir({ "a.mp3": "sound" }), "a.mp3") };
  const findByPath = async (path) => (path === "/other/media/all/a.mp3" ? copy : undefined);
  const { attach } = await ready({}, {}, { morePorts: () => [provide(mediaPort, { findByPath })] });
  expect(await attach(["/other/media/all/a.mp3", "a.txt"])).toMatchObject({ ok: true, count: 2 });
});

test("WF-17 an attachment is copied, shown, fetched in pieces and erased with its session", async () => {
  const big = randomBytes(4 * 1024 * 1024 + 3);
  const { host, attach, storedFiles } = await ready({ "big.dat": big, "empty.txt": "" });
  const result = await attach(["a.txt", "doc.bin", "empty.txt", "big.dat"], { text: "Report" });
  expect(result).toEqual({ ok: true, channel: "webchat", deliveredTo: MAIN, count: 4 });
  rmSync(join(host.dir, "big.dat"));

  const [message] = await host.messages();
  expect(message.content).toMatchObject([
    { type: "text", text: "Report" },
    { type: "attachment", name: "a.txt", mimeType: "text/plain", size: 5 },
    { mimeType: "application/pdf" },
    { size: 0 },
    { size: big.length },
  ]);
  expect(host.events("session.message")).toEqual([{ sessionKey: MAIN, message }]);
  const fetch = (index, offset) =>
    host.call("chat.attachment", { sessionKey: "main", id: message.content[index].id, offset });
  const first = await fetch(4);
  const last = await fetch(4, first.nextOffset);
  const pieces = [first, last].map(({ data }) => Buffer.from(data, "base64"));
  expect([Buffer.concat(pieces).equals(big), last.nextOffset]).toEqual([true, null]);
  expect((await fetch(3)).data).toBe("");

  await host.service.resetSession({ key: "main" });
  await expect(fetch(1)).rejects.toMatchObject(invalid(/no attachment/));
  expect(await storedFiles()).toEqual([]);
});

test("WF-17 one unfit file sends nothing", async () => {
  const { host, attach, storedFiles } = await ready({ "sub/x": "x" });
  symlinkSync(join(host.dir, "a.txt"), join(host.dir, "link.txt"));
  const asPdf = { channelHints: { forceDocumentMime: "Application/PDF" } };
  for (const [paths, fields, cause] of [
    [["a.txt", "link.txt"], {}, /symbolic link/],
    [["a.txt", "sub"], {}, /not a file/],
    [["a.txt", "missing"], {}, /no such file/],
    [["a.txt", "a.txt"], { maxBytes: 9 }, /larger than 9/],
    [["doc.bin", "a.txt"], asPdf, /not application\/pdf/],
    [["a.txt"], { sessionKey: "unknown" }, /no session/],
    [[], {}, /1 to 10/],
    [Array(11).fill("a.txt"), {}, /1 to 10/],
  ]) {
    expect(await attach(paths, fields)).toEqual({ ok: false, error: expect.stringMatching(cause) });
  }
  expect([await host.messages(), await storedFiles()]).toEqual([[], []]);
  expect((await attach(["doc.bin"], asPdf)).ok).toBe(true);
  expect((await attach(["a.txt", "a.txt"], { maxBytes: 10 })).ok).toBe(true);
});
