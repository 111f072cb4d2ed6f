import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { codeOf, fileHost, until } from "./support.js";

// Never regenerate this: it is what a released version stored. A new format gets a new fixture.
const fixture = JSON.parse(
  readFileSync(new URL("fixtures/format-1.json", import.meta.url), "utf8"),
);

test("what format 1 stored opens whole, and its unfinished work is finished", async () => {
  const host = await fileHost({ dir: tempDir(fixture.disk), postSave: ["scan"], start: false });
  const { files } = host;
  const writes = Object.entries(fixture.records).map(([key, value]) => ({
    type: "put",
    key,
    value,
  }));
  await host.store.commit([], writes);

  expect(await files.pipeline()).toMatchObject({ source: "saved", version: 1 });
  const [waiting, blocked, photo] = (await files.list("ada")).files;
  expect(photo).toMatchObject({
    publicPath: "/api/files/public/2026/%C3%A9t%C3%A9.txt",
    metadata: { byteSize: 6 },
    tags: [{ name: "Été" }],
    collections: [{ name: "Album" }],
    processing: { status: "done", results: [{ stepId: "scan", details: { score: 1 } }] },
  });
  expect(await host.download(photo)).toBe("summer");
  expect(await codeOf(host.download(blocked))).toBe("FORBIDDEN");
  expect((await files.list("ada", { tagId: photo.tags[0].id })).files).toEqual([photo]);
  expect(await files.tags.create("ada", { name: "ÉTÉ" })).toMatchObject({ fileCount: 1 });
  expect((await files.list(null)).files).toMatchObject([{ originalName: "guest" }]);
  expect(await codeOf(host.upload("other>guest"))).toBe("CONFLICT");

  expect(await host.stored()).toEqual(expect.arrayContaining(["cut-off", "deleted"]));
  files.start();
  await host.reaches(waiting, "done");
  const kept = ["2026/été.txt", "blocked", "guest", "waiting"];
  await until(async () => expect(await host.stored()).toEqual(kept));
});
