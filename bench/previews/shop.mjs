// A shop of eight related tables, as SQL that generates its own rows.

const ROWS_PER_MILLION = {
  countries: 40,
  categories: 460,
  users: 100_000,
  products: 9500,
  orders: 200_000,
  order_items: 400_000,
  payments: 190_000,
  reviews: 100_000,
};

const DIALECTS = {
  sqlite: {
    json: "TEXT",
    timestamp: "TEXT",
    series: (rows) => `generate_series(1, ${rows})`,
    time: (seconds) => `datetime(1700000000 + ${seconds}, 'unixepoch')`,
  },
  postgres: {
    json: "jsonb",
    timestamp: "timestamptz",
    series: (rows) => `generate_series(1::bigint, ${rows}) AS series(value)`,
    time: (seconds) => `to_timestamp(1700000000 + ${seconds})`,
  },
};

const PROSE =
  "The parcel came two days early and was packed with care. The colour is a little darker than " +
  "in the photograph, but the fabric feels sturdy and the seams are straight. After three washes " +
  "it has kept its shape. I had a question about sizes, and it was answered the same afternoon. " +
  "Please leave it with the neighbour on the ground floor if nobody opens the door before noon.";

/** A number from 1 to `count` that jumps about from row to row. */
const scattered = (count, salt) => `(1 + (value * ${salt} % 2147483647) % ${count})`;
const prose = (least, most) =>
  `substr('${PROSE}', CAST(${scattered(120, 48271)} AS integer), ` +
  `CAST(${least} + ${scattered(most - least, 69621)} AS integer))`;
const emailOf = (id) =>
  `'user' || (${id} * 7919 % 99991) || '.' || ${id} || '@mail' || (${id} % 23) || '.example'`;

/** Per table, its columns as `[name, type, value, parent]`. Every table also has an `id`. */
function shopTables(rows, { json, timestamp, time }) {
  const link = (name, parent, salt) => {
    return [name, "integer NOT NULL", scattered(rows[parent], salt), parent];
  };
  const selfLink = (name, table) => {
    return [name, "integer", "CASE WHEN value % 5 = 0 THEN value / 3 END", table];
  };
  const created = ["created_at", `${timestamp} NOT NULL`, time("value * 7")];
  const price = (name) => [name, "numeric(10, 2) NOT NULL", `${scattered(50000, 16807)} / 100.0`];
  const buyer = scattered(rows.users, 1103515245);
  const details =
    `'{"provider": "card", "attempts": ' || (1 + value % 3) || ` +
    `', "reference": "ch_' || ${scattered(2e9, 742938285)} || '"}'`;

  return {
    countries: [["name", "text NOT NULL", "'Country ' || value"]],
    categories: [["name", "text NOT NULL", prose(8, 24)], selfLink("parent_id", "categories")],
    users: [
      ["email", "text NOT NULL", emailOf("value")],
      ["phone", "text", "'+1 555 ' || (10000000 + value * 7919 % 89999999)"],
      ["display_name", "text NOT NULL", prose(8, 24)],
      link("country_id", "countries", 39373),
      selfLink("referred_by", "users"),
      created,
    ],
    products: [
      ["title", "text NOT NULL", prose(15, 60)],
      ["description", "text NOT NULL", prose(100, 240)],
      price("price"),
      link("category_id", "categories", 40692),
    ],
    orders: [
      ["user_id", "integer NOT NULL", buyer, "users"],
      ["status", "text NOT NULL", "CASE WHEN value % 9 = 0 THEN 'pending' ELSE 'shipped' END"],
      [
        "note",
        "text",
        `CASE value % 10 WHEN 0 THEN 'Send the receipt to ' || ${emailOf(buyer)} ` +
          `WHEN 1 THEN ${prose(30, 120)} WHEN 2 THEN ${prose(30, 120)} END`,
      ],
      price("total"),
      created,
    ],
    order_items: [
      ["order_id", "integer NOT NULL", "(value + 1) / 2", "orders"],
      link("product_id", "products", 950706376),
      ["quantity", "integer NOT NULL", "1 + value % 4"],
      price("price"),
    ],
    payments: [
      ["order_id", "integer NOT NULL", "value", "orders"],
      price("amount"),
      ["details", `${json} NOT NULL`, `CAST(${details} AS ${json})`],
      created,
    ],
    reviews: [
      link("user_id", "users", 1226874159),
      link("product_id", "products", 62089911),
      ["stars", "integer NOT NULL", "1 + value % 5"],
      ["body", "text NOT NULL", prose(40, 240)],
      created,
    ],
  };
}

export function shopSql(dialectName, millions) {
  const dialect = DIALECTS[dialectName];
  const rows = Object.fromEntries(
    Object.entries(ROWS_PER_MILLION).map(([table, count]) => [table, count * millions]),
  );
  // PostgreSQL checks a foreign key far sooner after the load; SQLite cannot add one later.
  const linksLater = dialectName === "postgres";
  const statements = [];
  for (const [table, columns] of Object.entries(shopTables(rows, dialect))) {
    const definitions = columns.map(([name, type, , parent]) =>
      parent && !linksLater ? `${name} ${type} REFERENCES ${parent} (id)` : `${name} ${type}`,
    );
    const values = columns.map(([, , value]) => value);
    statements.push(
      `CREATE TABLE ${table} (id integer PRIMARY KEY, ${definitions.join(", ")})`,
      `INSERT INTO ${table} SELECT value, ${values.join(", ")} FROM ${dialect.series(rows[table])}`,
    );
    for (const [name, , , parent] of columns.filter((column) => column[3])) {
      statements.push(`CREATE INDEX ${table}_${name} ON ${table} (${name})`);
      if (!linksLater) continue;
      statements.push(`ALTER TABLE ${table} ADD FOREIGN KEY (${name}) REFERENCES ${parent}`);
    }
  }
  statements.push("CREATE UNIQUE INDEX users_email ON users (email)");
  // As in a database that has been in use: no reader pays for setting hint bits.
  const settle = dialectName === "postgres" ? "VACUUM ANALYZE;" : "";
  return `BEGIN;\n${statements.join(";\n")};\nCOMMIT;\n${settle}\n`;
}
