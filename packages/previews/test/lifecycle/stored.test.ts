// The fixture is what the first release stored. Never write it again: add another beside it.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { writeFiles } from "../../../../test-support/files.js";
import { failure, HOUR, OPEN, previewHost, PULL } from "./support.js";

const fixture = new URL("fixtures/records-1.json", import.meta.url);
const { records, known } = JSON.parse(readFileSync(fixture, "utf8"));

test("stored previews, keys and unfinished teardowns keep opening", async () => {
  const { previews, store, clock, forksDir, forks } = await previewHost();
  await store.commit(
    [],
    records.map((record) => ({ type: "put", ...record })),
  );
  for (const { yardId, sourceYardId } of known.list.previews) {
    if (sourceYardId === "shop") writeFiles(forksDir, { [`${yardId}.holdfast-fork.sqlite`]: "" });
  }

  expect(await previews.list()).toEqual(known.list);
  expect(await previews.workspaces.authenticate(known.key)).toBe("other");
  expect(await previews.workspaces.listKeys()).toMatchObject([{ label: "CI" }]);
  expect(await previews.yards.usage()).toMatchObject({ created: 3 });
  expect(await previews.yards.list()).toContainEqual(
    expect.objectContaining({ id: "copy", primary: true }),
  );
  const sealed = await previews.get({ ...PULL, number: 2 });
  expect(sealed).toMatchObject({ location: known.location, tables: [{ source: 400 }] });
  const late = await failure(previews.open({ ...OPEN, number: 3 }, { eventAt: 2000 }));
  expect(late.code).toBe("EVENT_STALE");

  // The PostgreSQL preview has 72 hours, so its server, which is gone, is never asked.
  await clock.advance(HOUR);
  expect(await previews.sweep()).toMatchObject({ reaped: [{ number: 1 }], removed: 2, failed: [] });
  expect(forks()).toEqual([]);
});
