// Runs in the integrator's project, against the installed packages and the READMEs' examples.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { createHost } from "@holdfast/host";
import { createVault } from "@holdfast/instance-services";
import { jobsPort, provide, storePort, systemClock, vaultPort } from "@holdfast/registry-core";
import { openSqliteStore, storeJobs } from "@holdfast/store";
import { DatabaseSync } from "@photostructure/sqlite";

const host = await createHost({ dataDir: "data" });
const { url } = await host.serve({ port: 0 });
assert.match(await (await fetch(url, { headers: { accept: "text/html" } })).text(), /<script/);

let loaded = 0;
for (const file of readdirSync("examples")) {
  const { default: plugin } = await import(`./examples/${file}`);
  if (!plugin) continue;
  await host.registry.load(plugin);
  await host.registry.unload(plugin.id);
  loaded += 1;
}
assert(loaded > 0, "No example is a plugin.");
await host.close();

const shop = new DatabaseSync("shop.sqlite");
shop.exec("CREATE TABLE customers (id INTEGER PRIMARY KEY, email TEXT)");
shop.exec("INSERT INTO customers (email) VALUES ('ada@example.com')");
shop.close();

const { previewOnce } = await import("./examples/previews-0.js");
const store = await openSqliteStore({ file: "store.sqlite" });
const tables = await previewOnce([
  provide(storePort, store),
  provide(vaultPort, createVault({ store, key: randomBytes(32).toString("hex") })),
  provide(jobsPort, storeJobs({ store, clock: systemClock })),
]);
assert.equal(tables.length, 1);
await store.close();

console.log(`${loaded} example plugins load`);
