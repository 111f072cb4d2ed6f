import type { SchemaObject } from "./catalog.js";
import type { Connection } from "./thread.js";

/** Makes what the load needs. Views come early, since a full-text index may be built on one. */
export async function createTables(
  connection: Connection,
  objects: readonly SchemaObject[],
): Promise<void> {
  await create(connection, objects, ({ type, virtual }) => type === "table" && !virtual);
  await create(connection, objects, ({ type }) => type === "view");
  await create(connection, objects, ({ virtual }) => virtual !== undefined);
}

/** Makes the rest, from the fork's rows. No trigger exists before this, so none fires. */
export async function completeSchema(
  connection: Connection,
  objects: readonly SchemaObject[],
): Promise<void> {
  await create(connection, objects, ({ type }) => type === "index");
  for (const { name, refills = [] } of objects) {
    await connection.about("full-text index", name).run(...refills);
  }
  await create(connection, objects, ({ type }) => type === "trigger");
}

async function create(
  connection: Connection,
  objects: readonly SchemaObject[],
  isDue: (object: SchemaObject) => boolean,
): Promise<void> {
  for (const { type, name, sql } of objects.filter(isDue)) {
    await connection.about(type, name).run(sql);
  }
}
