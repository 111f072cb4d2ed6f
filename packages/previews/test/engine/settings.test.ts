import { expect, test } from "vitest";

import type { ForkSettings } from "../../src/fork/types.js";
import { fork, link, numbered, table } from "./memory-database.js";

const tables = [
  table("users", "id boss?", [], {
    aliases: ["public.users"],
    foreignKeys: [link("boss", "users")],
  }),
  table("orders", "id buyer? seller? shop?", [], {
    foreignKeys: [link("buyer", "users"), link("seller", "users"), link("shop", "shops")],
  }),
  table("shops", "id", numbered(3)),
  table("Logs", "line", []),
  table("logs", "line", []),
];

test("tables and links are found in any letter case, and the exact spelling wins", async () => {
  const settings = { keepAll: [" PUBLIC.Users "], exclude: ["Logs"], owners: { ORDERS: "Shops" } };
  const report = await fork(tables, { settings });
  const modes = report.tables.map(({ mode }) => mode);
  expect(modes).toEqual(["keepAll", "owned", "drawn", "exclude", "drawn"]);
});

test.each([["Seller"], [["seller"]], ["FK_SELLER"]])(
  "an owner link may be named %j",
  async (orders) => {
    const { of } = await fork(tables, { settings: { owners: { orders } } });
    expect(of("orders").owner).toEqual({ columns: ["seller"], parent: "users" });
  },
);

const reference = { table: "logs", columns: ["line"], parent: "users" };

test.each<[ForkSettings, string]>([
  [{ keepAll: ["usres"] }, 'In "keepAll", "usres" is no table. Did you mean "users"?'],
  [{ exclude: ["inventory"] }, "There are: users, orders, shops, Logs, logs."],
  [{ exclude: ["LOGS"] }, 'could be "Logs" or "logs"'],
  [{ exclude: ["users"], keepAll: ["Users"] }, 'in both "keepAll" and "exclude"'],
  [{ owners: { order: "buyer" } }, 'Did you mean "orders"?'],
  [{ owners: { orders: "byer" } }, 'no foreign key of "orders". Did you mean "buyer"?'],
  [{ owners: { orders: "users" } }, "(buyer) to users; (seller) to users"],
  [{ owners: { shops: "users" } }, 'add one under "references"'],
  [{ owners: { users: "boss" } }, "form a circle: users -> users"],
  [{ owners: { orders: "shop" }, exclude: ["shops"] }, 'follows "shops", which is excluded'],
  [{ owners: { orders: "shop" }, keepAll: ["orders"] }, 'in both "owners" and "keepAll"'],
  [{ references: [{ ...reference, columns: ["lines"] }] }, 'of "logs". Did you mean "line"?'],
  [{ references: [{ ...reference, parent: "Logs" }] }, "has no primary key"],
  [{ references: [{ ...reference, parentColumns: ["id", "boss"] }] }, "number of columns"],
])("%j is refused by name", async (settings, message) => {
  await expect(fork(tables, { settings })).rejects.toMatchObject({
    code: "INVALID_INPUT",
    message: expect.stringContaining(message),
  });
});

test.each([0, -1, 1.5, Number.NaN])("a rate of %d is refused", async (sampleRate) => {
  await expect(fork(tables, { sampleRate })).rejects.toMatchObject({ field: "sampleRate" });
});
