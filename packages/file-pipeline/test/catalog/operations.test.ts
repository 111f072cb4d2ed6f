import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gatewayContract } from "@holdfast/gateway";
import { gateway as gatewayToken } from "@holdfast/gateway/plugin";
import { definePlugin } from "@holdfast/registry-core";
import { expect, test } from "vitest";
import { codeOf, fileHost, until } from "./support.js";

async function gatewayHost(options = {}) {
  const contract = gatewayContract({});
  const host = await fileHost({ contracts: [contract], ...options });
  const as =
    (ownerId, scope = "operator.write") =>
    (method, params = {}) =>
      host.registry.get(contract).call(method, params, { ownerId, scopes: [scope] });
  return { ...host, as, ada: as("ada"), bob: as("bob"), admin: as("root", "operator.admin") };
}

const reasonOf = (call: Promise<unknown>) =>
  call.then(
    () => "no error",
    (error) => error.details?.code ?? error.code,
  );

test("one owner can never list, read, attach, change or delete another's items", async () => {
  const { ada, bob, upload, reaches } = await gatewayHost({ postSave: ["scan"] });
  const tag = await ada("files.tags.create", { name: "tag" });
  const album = await ada("files.collections.create", { name: "album" });
  const lists = { tagIds: [tag.id], collectionIds: [album.id] };
  const hers = await reaches(await upload("hers", "x", lists), "done");
  const his = await upload("his", "x", { ownerId: "bob" });

  expect((await bob("files.list")).files).toMatchObject([{ id: his.id }]);
  expect(await bob("files.tags.list")).toEqual({ items: [], total: 0 });
  expect(await bob("files.collections.list")).toEqual({ items: [], total: 0 });
  const attempts: [string, object, string][] = [
    ["files.get", { id: hers.id }, "NOT_FOUND"],
    ["files.delete", { id: hers.id }, "NOT_FOUND"],
    ["files.retry", { id: hers.id }, "NOT_FOUND"],
    ["files.organize", { id: hers.id, tagIds: [] }, "NOT_FOUND"],
    ["files.organize", { id: his.id, tagIds: [tag.id] }, "INVALID_INPUT"],
    ["files.organize", { id: his.id, collectionIds: [album.id] }, "INVALID_INPUT"],
    ["files.list", { tagId: tag.id }, "INVALID_INPUT"],
    ["files.list", { collectionId: album.id }, "INVALID_INPUT"],
    ["files.tags.rename", { id: tag.id, name: "mine" }, "NOT_FOUND"],
    ["files.tags.delete", { id: tag.id }, "NOT_FOUND"],
    ["files.collections.rename", { id: album.id, name: "mine" }, "NOT_FOUND"],
    ["files.collections.delete", { id: album.id }, "NOT_FOUND"],
  ];
  for (const [method, params, code] of attempts) {
    expect([method, await reasonOf(bob(method, params))]).toEqual([method, code]);
    expect(await reasonOf(bob(method, { ...params, ownerId: "ada" }))).toBe("FORBIDDEN");
  }
  expect(await codeOf(upload("x", "x", { ownerId: "bob", ...lists }))).toBe("INVALID_INPUT");
  expect(await ada("files.list")).toEqual({ files: [hers] });
});

test("an admin reaches another's or a guest's files only by naming the owner", async () => {
  const { admin, as, bob, upload } = await gatewayHost({ files: { guestUploads: true } });
  const { id } = await upload("a", "a", { ownerId: null });
  expect(await admin("files.list")).toEqual({ files: [] });
  expect(await reasonOf(as(undefined)("files.list"))).toBe("FORBIDDEN");
  expect(await reasonOf(bob("files.list", { ownerId: null }))).toBe("FORBIDDEN");
  expect(await admin("files.delete", { id, ownerId: null })).toEqual({ ok: true });
});

test("FP-55 an owner cannot run a blocked file's steps again, and an admin can", async () => {
  const on = { scan: () => ({ disposition: { value: "block" } }) };
  const { ada, admin, upload, reaches } = await gatewayHost({ on, postSave: ["scan"] });
  const { id } = await reaches(await upload("a"), "done");
  expect(await reasonOf(ada("files.retry", { id }))).toBe("FORBIDDEN");
  expect(await reasonOf(admin("files.retry", { id, ownerId: "ada" }))).toBe("no error");
});

test("a caller's mistake is an invalid request, not an unavailable host", async () => {
  const { ada } = await gatewayHost();
  await expect(ada("files.tags.create", { name: " " })).rejects.toMatchObject({
    code: "INVALID_REQUEST",
    details: { code: "INVALID_INPUT", field: "name" },
  });
});

test("the change event says nothing of the file or its owner", async () => {
  const { registry, upload } = await gatewayHost();
  const heard: unknown[] = [];
  registry.onBroadcast(({ event, payload }) => event === "files.changed" && heard.push(payload));
  await upload("secret name");
  await until(() => expect(heard).toEqual([{}]));
});

test("a pipeline is checked against instances and roles, and saved by version", async () => {
  const { admin, ada } = await gatewayHost();
  const { pipeline, ...rest } = await ada("files.pipeline.get");
  expect(rest).toEqual({ source: "config", version: 0 });
  const set = (value, expectedVersion, call = admin) =>
    call("files.pipeline.set", { pipeline: value, expectedVersion });

  const access = [{ instance: "view", params: ["colour"] }, { instance: "view" }];
  const wrong = { ...pipeline, path: "disk", storage: "nowhere", access };
  const { details } = await set(wrong, 0).catch((error) => error);
  expect(details.problems.map(({ path }) => path)).toEqual([
    "/path",
    "/storage",
    "/access/0/params",
    "/access/1/id",
  ]);
  await expect(set(pipeline, 0, ada)).rejects.toThrow(/operator\.admin/);
  const saves = await Promise.all([reasonOf(set(pipeline, 0)), reasonOf(set(pipeline, 0))]);
  expect(saves).toEqual(["no error", "CONFLICT"]);
  expect(await ada("files.pipeline.get")).toMatchObject({ source: "saved", version: 1 });
  expect(await set(null, 1)).toMatchObject({ source: "config", version: 2 });
});

test("a mistake in the config's pipeline is logged at start", async () => {
  const pipeline = { path: "named", storage: "dsik", access: [] };
  const { logs } = await fileHost({ files: { pipeline } });
  await until(() => expect(logs.join()).toContain('/storage names "dsik", which is no instance'));
});

test("a storage cannot be deleted while the pipeline or a file uses it", async () => {
  const { files, instances, upload, download, idle } = await fileHost();
  await instances.create({ id: "saved", type: "test.disk", config: {} });
  await files.setPipeline({ ...(await files.pipeline()).pipeline, storage: "saved" }, 0);
  await expect(instances.delete({ id: "saved" })).rejects.toThrow(/pipeline uses it/);
  const file = await upload("a");
  await files.setPipeline(null, 1);
  await expect(instances.delete({ id: "saved" })).rejects.toThrow(/Files are stored in it/);
  expect(await download(file)).toBe("a");
  await files.delete("ada", file.id);
  await idle();
  await instances.delete({ id: "saved" });
});

test("FP-2 an import goes by pages, can be repeated, and runs post-save", async () => {
  const seen: unknown[] = [];
  const on = { scan: ({ record }) => void seen.push([record.origin, record.ownerId]) };
  const host = await gatewayHost({ on, postSave: ["scan"] });
  await host.reaches(await host.upload("taken>uploaded"), "done");
  for (const name of ["a", "b", "odd%3F", "taken"]) writeFileSync(join(host.root, name), name);
  const query = { storage: "disk", ownerId: "ada" };
  await expect(host.ada("files.import", query)).rejects.toThrow(/operator\.admin/);

  const first = await host.admin("files.import", { ...query, limit: 2 });
  expect(first.imported).toMatchObject([{ originalName: "a", metadata: { byteSize: 1 } }, {}]);
  expect(await host.admin("files.import", { ...query, cursor: first.cursor })).toMatchObject({
    imported: [],
    known: 1,
    skipped: [{ code: "INVALID_INPUT" }, { storageKey: "taken", code: "CONFLICT" }],
  });
  expect(await host.admin("files.import", query)).toMatchObject({ imported: [], known: 3 });
  await host.idle();
  expect(seen.at(-1)).toEqual([{ kind: "import", userId: "root" }, "ada"]);
  expect(await host.download(first.imported[1])).toBe("b");

  await host.ada("files.delete", { id: first.imported[0].id });
  await host.idle();
  expect(await host.stored()).not.toContain("a");
});

test("a plugin that has a method under files. keeps it", async () => {
  const { registry, admin } = await gatewayHost();
  const register = (api) => api.registerGatewayMethod("files.list", (o) => o.respond(true, "own"));
  await registry.load(definePlugin({ id: "older", uses: [gatewayToken], register }));
  expect(await admin("files.list")).toBe("own");
  await registry.unload("older");
  expect(await admin("files.list")).toEqual({ files: [] });
});
