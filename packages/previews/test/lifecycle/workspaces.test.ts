import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { failure, OPEN, previewHost, PULL } from "./support.js";

test("PV-28 PV-34 a key is shown once, stored hashed, listed and revoked", async () => {
  const host = await previewHost();
  const { workspaces } = host.previews;
  await workspaces.create(" Team-A ");
  expect(await workspaces.list()).toEqual(["default", "other", "team-a"]);
  const { key, ...listed } = await workspaces.createKey({ workspace: "team-a", label: "CI" });
  const kept = await workspaces.createKey();
  expect(key).toMatch(/^av_workspace_[\da-f]{64}$/);
  expect(await workspaces.authenticate(key)).toBe("team-a");
  expect(await workspaces.authenticate(key.slice(0, -1))).toBeUndefined();
  expect(await workspaces.listKeys({ workspace: "team-a" })).toEqual([listed]);
  expect(await workspaces.listKeys()).toHaveLength(2);

  const files = readdirSync(host.dir).filter((name) => name.startsWith("store."));
  const stored = files.map((name) => readFileSync(join(host.dir, name), "latin1")).join();
  expect(stored).toContain(listed.id);
  expect(stored).not.toContain(key.slice(-64));

  const byMistake = await failure(workspaces.revokeKey(key));
  expect([byMistake.code, byMistake.message.includes(key)]).toEqual(["KEY_NOT_FOUND", false]);
  expect(await workspaces.revokeKey(listed.id)).toEqual(listed);
  expect(await workspaces.authenticate(key)).toBeUndefined();
  expect(await workspaces.authenticate(kept.key)).toBe("default");
});

test("PV-1 PV-24 PV-34 each workspace has its own Yards and previews", async () => {
  const { previews, forks } = await previewHost();
  const other = { workspace: "other" };
  const ours = await previews.open(OPEN);
  for (const sourceYardId of ["shop", ours.yardId, "nobody's"]) {
    const error = await failure(previews.open({ ...PULL, sourceYardId }, other));
    expect(error).toMatchObject({ code: "YARD_NOT_FOUND", remedy: "Its Yards are theirs." });
  }
  const theirs = await previews.open({ ...PULL, sourceYardId: "theirs" }, other);
  expect((await previews.list(other)).previews).toMatchObject([{ id: theirs.id }]);
  await previews.sweep({ states: { [ours.key]: "closed" } }, other);
  expect(forks()).toEqual([ours.location]);

  const unknown = await failure(previews.list({ workspace: "othr" }));
  expect(unknown).toMatchObject({ code: "WORKSPACE_NOT_FOUND" });
  expect(await failure(previews.workspaces.create("a/b"))).toMatchObject({ code: "INVALID_INPUT" });
});
