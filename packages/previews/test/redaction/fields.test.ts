import { expect, test } from "vitest";

import { column, HANDLE, link, redact, table } from "./support.js";

const people = () =>
  table(
    "People",
    [
      {
        Email: "ann@example.com",
        homePhone: "555",
        city: "Oslo",
        extra: '{"a":[{"NickName":"annie"}],"birth_date":"x"}',
      },
    ],
    { aliases: ["public.People"] },
  );

test.each(["email", " EMAIL\t", "people.email", '"People" . "Email"', "public.people.email"])(
  "PV-37 the entry %j matches a column",
  async (entry) => {
    const { rows } = await redact([people()], [entry]);
    expect(rows.People[0]).toMatchObject({ Email: null, city: "Oslo" });
  },
);

test("PV-37 table.column leaves other tables and JSON members alone", async () => {
  const other = table("shops", [{ email: "shop@example.com", extra: '{"email":"x"}' }]);
  const { rows } = await redact([people(), other], ["people.email"]);
  expect(rows.shops).toEqual(other.data);
});

test("PV-37 a field matches members at any depth of JSON in a text column", async () => {
  const source = people();
  const { rows, redaction } = await redact([source], ["nickname"]);
  expect(rows.People[0].extra).toBe('{"a":[{}],"birth_date":"x"}');
  expect(redaction.describe(source)).toEqual([{ column: "extra", action: "members" }]);
});

test.each([
  ["emial", "Email"],
  ["people.emal", "People.Email"],
  ["nickame", "NickName"],
])("PV-37 the misspelt %s fails by name, and suggests %s", async (typed, meant) => {
  await expect(redact([people()], ["city", typed])).rejects.toMatchObject({
    code: "INVALID_INPUT",
    message: `No column or JSON member matches "${typed}" in redact. Did you mean "${meant}"?`,
  });
});

test("PV-37 an unmatched default only warns, and so do fields that look personal", async () => {
  const { warnings } = await redact([people()], ["participantDids"], { isDefault: true });
  expect(warnings[0]).toContain('"participantDids"');
  expect(warnings[1]).toMatch(/People\.Email, People\.homePhone, .*"NickName", .*"birth_date"/);
  expect(warnings[1]).not.toContain("city");
  expect((await redact([people()], ["email"])).warnings.join()).not.toContain("Email");
});

test("PV-37 a bare name looks personal only in a table of people", async () => {
  const tables = ["customers", "products"].map((name) => table(name, [{ name: "a", b: "b" }]));
  const { warnings } = await redact(tables, ["b"]);
  expect(warnings).toEqual(["Not redacted, but may be personal: customers.name."]);
});

test("PV-43 a redacted value that is a member's name is in no suggestion or warning", async () => {
  const source = table("t", [{ name: "Emily Street", votes: '{"Emily Street":1}' }]);
  expect((await redact([source], ["name"])).warnings).toEqual([]);
  const error = await redact([source], ["name", "Emily Stret"]).catch((thrown) => thrown);
  expect(error.code).toBe("INVALID_INPUT");
  expect(error.message).not.toContain("Emily Street");
});

test("PV-38 a free column is nulled; a NOT NULL, unique or key column gets a handle", async () => {
  const source = table("t", [{ a: "1st", b: "2nd", c: "3rd", d: "4th" }], {
    columns: { b: { nullable: false } },
    uniqueKeys: [{ name: "u", columns: ["c"] }],
    primaryKey: ["d"],
  });
  const { rows } = await redact([source], ["a", "b", "c", "d"]);
  const handle = expect.stringMatching(HANDLE);
  expect(rows.t).toEqual([{ a: null, b: handle, c: handle, d: handle }]);
});

test("PV-38 naming a reference gives handles to its parent and its siblings", async () => {
  const { rows } = await redact(
    [
      table("users", column("login", ["ann", "bob"]), { primaryKey: ["login"] }),
      table("posts", column("by", ["bob", null]), { foreignKeys: [link("by", "users", "login")] }),
      table("likes", column("who", ["ann"]), { foreignKeys: [link("who", "users", "login")] }),
    ],
    ["posts.by"],
  );
  expect(rows.users[0].login).toMatch(HANDLE);
  expect(rows.posts).toEqual(column("by", [rows.users[1].login, null]));
  expect(rows.likes[0].who).toBe(rows.users[0].login);
});

test("PV-44 a generated column is never written, and naming it warns", async () => {
  const source = table("t", [{ full: "Ann Example" }], { columns: { full: { generated: true } } });
  const { redaction, warnings } = await redact([source], ["full"]);
  expect(redaction.transformOf(source, "full")).toBeUndefined();
  expect(warnings[0]).toContain("t.full is generated");
});
