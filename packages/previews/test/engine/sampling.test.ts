import { describe, expect, test } from "vitest";

import { createFingerprints, Fingerprinter } from "../../src/fork/fingerprint.js";
import { fork, link, numbered, table } from "./memory-database.js";

const users = (count = 200) => table("users", "id", numbered(count));
const ordersOf = (column: string, user: (id: number) => number | null) =>
  table(
    "orders",
    `id ${column}`,
    numbered(400, (id) => ({ user: user(id) })),
    { foreignKeys: [link("user", "users")] },
  );

describe("drawing", () => {
  const many = [users(40_000)];
  const idsFor = async (key: string, tables = many) =>
    (await fork(tables, { key }, 5000)).ids(tables[0]!.name);

  test("PV-46 sequential keys are drawn evenly, with no pattern between neighbours", async () => {
    const ids = await idsFor("acme/payments#1");
    const drawn = new Set(ids);
    for (let part = 0; part < 8; part++) {
      const inRange = ids.filter((id) => Math.floor((id - 1) / 5000) === part);
      const inResidue = ids.filter((id) => id % 8 === part);
      const withNeighbour = ids.filter((id) => drawn.has(id + 2 ** part));
      expect(Math.abs(inRange.length - 1250)).toBeLessThan(125);
      expect(Math.abs(inResidue.length - 1250)).toBeLessThan(125);
      expect(Math.abs(withNeighbour.length - 2500)).toBeLessThan(220);
    }
  });

  test("PV-46 another key or table draws independently, another letter case alike", async () => {
    const ids = await idsFor("acme/payments#1");
    const drawn = new Set(ids);
    const renamed = [{ ...many[0]!, name: "people" }];
    for (const other of [
      await idsFor("acme/payments#2"),
      await idsFor("acme/payments#1", renamed),
    ]) {
      expect(Math.abs(other.filter((id) => drawn.has(id)).length - 2500)).toBeLessThan(220);
    }
    expect(await idsFor("ACME/Payments#1")).toEqual(ids);
  });

  test("PV-46 only the primary key counts, or all columns where there is none", async () => {
    const drawn = async (value: number, primaryKey: string[]) => {
      const rows = numbered(200, () => ({ value }));
      return (await fork([table("t", "id value", rows, { primaryKey })])).ids("t");
    };
    expect(await drawn(1, ["id"])).toEqual(await drawn(2, ["id"]));
    expect(await drawn(1, [])).not.toEqual(await drawn(2, []));
  });

  test("PV-46 a rate of 1 keeps everything", async () => {
    const tables = [users(), ordersOf("user", (id) => 1 + (id % 200))];
    const { rows } = await fork(tables, { sampleRate: 1 });
    expect(rows).toEqual({ users: tables[0]!.data, orders: tables[1]!.data });
  });

  test("similar keys have different fingerprints", () => {
    const side = 600;
    const keys = createFingerprints(2 * side * side);
    const fingerprinter = new Fingerprinter();
    for (let at = 0; at < side * side; at++) {
      const parts = [Math.floor(at / side), at % side];
      for (const part of parts) fingerprinter.text(String(part));
      fingerprinter.write(keys, 2 * at);
      for (const part of parts) fingerprinter.integer(part * 2 ** 31);
      fingerprinter.write(keys, 2 * at + 1);
    }
    const sorted = new BigInt64Array(keys.buffer).sort();
    expect(sorted.some((key, at) => key === sorted[at - 1])).toBe(false);
  });
});

describe("owners", () => {
  test("PV-47 an owned table has exactly the rows of the drawn parents", async () => {
    const orders = ordersOf("user", (id) => 1 + (id % 200));
    const { rows, ids, of } = await fork([orders, users()]);
    expect(rows.orders).toEqual(orders.data.filter((row) => ids("users").includes(+row.user!)));
    expect(of("orders")).toMatchObject({
      mode: "owned",
      owner: { columns: ["user"], parent: "users" },
    });
    expect(of("users")).toMatchObject({ mode: "drawn", added: 0 });
  });

  test("PV-47 the default is the NOT NULL link, outside any cycle, to the largest parent of 50 rows", async () => {
    const ownerWith = async (sizes: number[], settings = {}) => {
      const [small, large, optional, cyclic] = sizes.map((size) =>
        numbered(size, () => ({ back: null })),
      );
      const names = ["small", "large", "optional", "cyclic"];
      const tables = [
        table("child", "id small large optional? cyclic", [], {
          foreignKeys: names.map((name) => link(name, name)),
        }),
        table("small", "id", small!),
        table("large", "id", large!),
        table("optional", "id", optional!),
        table("cyclic", "id back?", cyclic!, { foreignKeys: [link("back", "child")] }),
      ];
      return (await fork(tables, { settings })).of("child").owner?.parent;
    };
    expect(await ownerWith([50, 60, 99, 99])).toBe("large");
    expect(await ownerWith([50, 49, 99, 99])).toBe("small");
    expect(await ownerWith([49, 49, 99, 99])).toBeUndefined();
    expect(await ownerWith([50, 60, 99, 99], { keepAll: ["large"] })).toBe("small");
    expect(await ownerWith([50, 60, 99, 99], { owners: { child: "cyclic" } })).toBe("cyclic");
    expect(await ownerWith([50, 60, 99, 99], { owners: { child: null } })).toBeUndefined();
  });

  test("PV-47 a row whose chosen owner link is null is drawn by its own key", async () => {
    const tables = [users(), ordersOf("user?", (id) => (id > 200 ? null : id))];
    const alone = await fork(tables);
    const owned = await fork(tables, { settings: { owners: { orders: "user" } } });
    const withoutUser = alone.ids("orders").filter((id) => id > 200);
    expect(withoutUser.length).toBeGreaterThan(0);
    expect(owned.ids("orders")).toEqual([...owned.ids("users"), ...withoutUser]);
  });

  test("PV-48 an added row brings none of its children", async () => {
    const awards = table(
      "awards",
      "id user?",
      numbered(200, (user) => ({ user })),
      {
        foreignKeys: [link("user", "users")],
      },
    );
    const tables = [users(), ordersOf("user", (id) => 1 + (id % 200))];
    const plain = await fork(tables);
    const awarded = await fork([...tables, awards], { settings: { keepAll: ["awards"] } });
    expect(awarded.of("users")).toMatchObject({ drawn: plain.of("users").drawn, kept: 200 });
    expect(awarded.rows.orders).toEqual(plain.rows.orders);
  });
});

describe("references", () => {
  const LENGTH = 200_000;
  const chain = (column: string, last: number | null) =>
    table(
      "chain",
      `id ${column}`,
      numbered(LENGTH, (id) => ({ next: id < LENGTH ? id + 1 : last })),
      { foreignKeys: [link("next", "chain")] },
    );

  test("PV-49 a long chain of self-references is followed to its end", async () => {
    const { ids, of } = await fork([chain("next?", null)], { sampleRate: 0.001 }, 5000);
    expect(of("chain").kept).toBe(LENGTH - ids("chain")[0]! + 1);
    expect(of("chain").added).toBeGreaterThan(0.9 * LENGTH);
  }, 30_000);

  test("PV-50 a long chain that ends in a missing row is dropped whole", async () => {
    const { of } = await fork([chain("next", -1)], { sampleRate: 1 }, 5000);
    expect(of("chain")).toMatchObject({ drawn: LENGTH, dropped: LENGTH, kept: 0 });
  }, 30_000);

  test("PV-49 an undeclared reference is followed like a declared one", async () => {
    const declared = ordersOf("user?", (id) => 1 + (id % 200));
    const references = [{ table: "Orders", columns: [" USER"], parent: "users" }];
    const expected = await fork([users(), declared]);
    const actual = await fork([users(), { ...declared, foreignKeys: [] }], {
      settings: { references },
    });
    expect(actual.of("users").added).toBeGreaterThan(0);
    expect(actual.rows).toEqual(expected.rows);
  });

  test("PV-50 with its parent excluded, a row gets a null or is dropped with its dependants", async () => {
    const items = table(
      "items",
      "id order",
      numbered(400, (order) => ({ order })),
      {
        foreignKeys: [link("order", "orders")],
      },
    );
    const request = { sampleRate: 1, settings: { exclude: ["users"] } };
    const nulled = await fork([users(), ordersOf("user?", () => 1), items], request);
    expect(nulled.rows).toEqual({
      users: [],
      orders: numbered(400, () => ({ user: null })),
      items: items.data,
    });
    expect(nulled.warnings.join()).toContain('null in 400 rows of "orders"');

    const dropped = await fork([users(), ordersOf("user", () => 1), items], request);
    expect(dropped.rows).toEqual({ users: [], orders: [], items: [] });
    expect(dropped.warnings.join()).toContain('Dropped 400 rows of "items"');
  });

  test("PV-50 a composite key is nulled in the column that no other key needs", async () => {
    const rows = [{ id: 1, tenant: 1, user: 999 }];
    const foreignKeys = [link("tenant", "users"), link("tenant user", "gone", "tenant id")];
    const notes = table("notes", "id tenant? user?", rows, { foreignKeys });
    const forked = await fork([users(), notes], { sampleRate: 1 });
    expect(forked.rows.notes).toEqual([{ id: 1, tenant: 1, user: null }]);
  });

  test("PV-50 a column in which two nulls would clash is not nulled", async () => {
    const uniqueKeys = [{ name: "one_each", columns: ["user"], nullsClash: true }];
    const orders = { ...ordersOf("user?", (id) => id), uniqueKeys };
    const { of } = await fork([users(), orders], { sampleRate: 1 });
    expect(of("orders")).toMatchObject({ kept: 200, dropped: 200, nulled: 0 });
  });
});
