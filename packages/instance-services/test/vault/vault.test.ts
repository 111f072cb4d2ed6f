import { createDecipheriv } from "node:crypto";
import { join } from "node:path";
import { inspect } from "node:util";
import { openSqliteStore } from "@holdfast/store";
import { expect, onTestFinished, test, vi } from "vitest";
import { filesWith, tempDir } from "../../../../test-support/files.js";
import { SecretKey } from "../../src/vault/cipher.js";
import { createVault, rotateVault } from "../../src/vault/index.js";

const [KEY, NEW_KEY] = ["ab".repeat(32), "cd".repeat(32)];
const SECRET = { token: "hunter2-é-\ud800" };

async function setUp() {
  const dir = tempDir();
  const store = await openSqliteStore({ file: join(dir, "store.sqlite") });
  onTestFinished(() => store.close());
  const withKey = (key: string) => {
    const vault = createVault({ store, key });
    const record = (id: string) => store.get(vault.keyOf(id));
    const seal = (id: string, value = SECRET) => vault.commit([], [{ type: "seal", id, value }]);
    return { vault, record, seal, read: async (id: string) => vault.open(await record(id)) };
  };
  const first = withKey(KEY);
  const overwrite = (id: string, value) =>
    store.commit([], [{ type: "put", key: first.vault.keyOf(id), value }]);
  await first.seal("a");
  return { dir, store, withKey, overwrite, ...first };
}

test("IS-26 IS-33 a secret is AES-256-GCM under the key, with a fresh nonce and its id as associated data", async () => {
  const { dir, record, seal, read, overwrite } = await setUp();
  const { value } = await record("a");
  const bytes = (field: string) => Buffer.from(value[field], "base64");
  const decipher = createDecipheriv("aes-256-gcm", Buffer.from(KEY, "hex"), bytes("nonce"));
  decipher.setAAD(Buffer.from("a")).setAuthTag(bytes("tag"));
  const text = Buffer.concat([decipher.update(bytes("data")), decipher.final()]).toString();
  expect(JSON.parse(text)).toEqual(SECRET);

  await seal("a");
  expect((await record("a")).value.nonce).not.toBe(value.nonce);
  await overwrite("b", value);
  await expect(read("b")).rejects.toMatchObject({ code: "SECRET_UNREADABLE" });
  expect(filesWith(dir, "hunter2")).toEqual([]);
});

test("IS-33 a key is 64 hex digits in either case, and neither an error nor a print shows it", async () => {
  const { withKey } = await setUp();
  expect(await withKey(`\ufeff ${KEY.toUpperCase()}\r\n`).read("a")).toEqual(SECRET);
  for (const bad of [KEY.slice(1), `${KEY}00`, `${KEY.slice(1)}g`]) {
    const error = await withKey(bad)
      .read("a")
      .catch((thrown) => thrown);
    expect([error.code, error.message.includes("abab")]).toEqual(["SECRET_KEY_INVALID", false]);
  }
  expect(inspect(new SecretKey(KEY, "a test"), { showHidden: true })).not.toMatch(/ab ?ab/);
});

test("IS-34 a wrong key fails reads and seals by name, until no secret is left", async () => {
  const { store, vault, withKey } = await setUp();
  const wrong = withKey(NEW_KEY);
  await expect(wrong.read("a")).rejects.toMatchObject({ code: "SECRET_KEY_WRONG" });
  await expect(wrong.seal("b")).rejects.toMatchObject({ code: "SECRET_KEY_WRONG" });
  await store.commit([], [{ type: "delete", key: vault.keyOf("a") }]);
  await wrong.seal("b");
  expect(await wrong.read("b")).toEqual(SECRET);
});

test("IS-34 damaged ciphertext fails by name, and can be replaced", async () => {
  const { record, read, seal, overwrite } = await setUp();
  const { value } = await record("a");
  const parts = [{ data: `AAAA${value.data}` }, { tag: value.tag.slice(0, 16) }, { nonce: "" }];
  for (const damaged of [...parts.map((part) => ({ ...value, ...part })), {}, null, "text"]) {
    await overwrite("a", damaged);
    await expect(read("a")).rejects.toMatchObject({ code: "SECRET_UNREADABLE" });
  }
  await seal("a");
  expect(await read("a")).toEqual(SECRET);
});

test("a rotation takes in what is sealed or deleted meanwhile, and erases the old ciphertext", async () => {
  const { dir, store, vault, seal, record, withKey } = await setUp();
  await seal("deleted");
  const before = await record("a");
  const meanwhile = [
    () => seal("late"),
    () => store.commit([], [{ type: "delete", key: vault.keyOf("deleted") }]),
  ];
  const commit = async (checks, writes) => {
    await meanwhile.shift()?.();
    return store.commit(checks, writes);
  };
  const rotation = await rotateVault({ store: { ...store, commit }, key: KEY, newKey: NEW_KEY });

  expect(rotation).toEqual({ reencrypted: 2, forgotten: [] });
  const next = withKey(NEW_KEY);
  expect([await next.read("late"), await next.vault.open(before)]).toEqual([SECRET, SECRET]);
  expect(filesWith(dir, before.value.data)).toEqual([]);
  expect(await rotateVault({ store, key: KEY, newKey: NEW_KEY })).toEqual(rotation);
});

test("a seal that a rotation overtakes is not stored under the old key", async () => {
  const { store, seal, record } = await setUp();
  vi.spyOn(store, "commit").mockImplementationOnce(async (checks, writes) => {
    await rotateVault({ store, key: KEY, newKey: NEW_KEY });
    return store.commit(checks, writes);
  });
  await expect(seal("b")).rejects.toMatchObject({ code: "SECRET_KEY_WRONG" });
  expect(await record("b")).toBeUndefined();
});

test("IS-34 a rotation gives up an unreadable secret only when told to, and it then still fails", async () => {
  const { store, seal, read, overwrite, withKey } = await setUp();
  await seal("b");
  await overwrite("a", {});
  const options = { store, key: KEY, newKey: NEW_KEY };
  await expect(rotateVault(options)).rejects.toThrow("the secrets of a are damaged");
  expect(await read("b")).toEqual(SECRET);
  const rotation = await rotateVault({ ...options, forgetUnreadable: true });
  expect(rotation).toEqual({ reencrypted: 1, forgotten: ["a"] });
  await expect(withKey(NEW_KEY).read("a")).rejects.toMatchObject({ code: "SECRET_UNREADABLE" });
});
