import { join } from "node:path";
import { createHost } from "@holdfast/host";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished } from "vitest";
import { tempDir } from "./files.js";

export const READER = "reader-token-0123456789";
export const WRITER = "writer-token-0123456789";
export const SCOPED_TOKENS = [
  { token: READER, scopes: ["operator.read"] },
  { token: WRITER, scopes: ["operator.write"] },
];

/** Makes a SQLite file of 60 customers and 240 orders, and gives its path. */
export function shopDatabase(path = join(tempDir({}), "shop.sqlite")) {
  const database = new DatabaseSync(path);
  database.exec(`
    CREATE TABLE customers (id INTEGER PRIMARY KEY, email TEXT, phone TEXT, address TEXT);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER NOT NULL REFERENCES customers);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60)
      INSERT INTO customers SELECT i, 'person' || i || '@example.com', '555-01' || i, 'Lane ' || i FROM n;
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 240)
      INSERT INTO orders SELECT i, i % 60 + 1 FROM n;`);
  database.close();
  return path;
}

/** Calls the REST routes of previews: with a body by POST, and without one by GET. */
export function previewsApi(url: string, token?: string) {
  return async (route: string, input?: unknown) => {
    const response = await fetch(`${url}/api/v1/acp/previews/${route}`, {
      headers: token ? { authorization: `Bearer ${token}` } : {},
      ...(input !== undefined && {
        method: "POST",
        body: typeof input === "string" ? input : JSON.stringify(input),
      }),
    });
    const { status, headers } = response;
    return { status, headers, body: JSON.parse(await response.text()) };
  };
}

/** A serving host whose Yard `shop` is a `shopDatabase`, and a key of its default workspace. */
export async function previewsHost({
  previews = {} as { yards?: object },
  dir = tempDir({}),
  ...options
} = {}) {
  const yards = { shop: { source: shopDatabase() }, ...previews.yards };
  const host = await createHost({
    dataDir: join(dir, "data"),
    bundledPaths: [],
    config: { gateway: { auth: { tokens: SCOPED_TOKENS } }, previews: { ...previews, yards } },
    ...options,
  });
  onTestFinished(async () => {
    await host.close();
    expect(host.registry.openHolds()).toEqual([]);
  });
  const { url } = await host.serve({ port: 0 });
  const { key } = await host.previews.workspaces.createKey();
  return { host, url, dir, key, api: previewsApi(url, key) };
}
