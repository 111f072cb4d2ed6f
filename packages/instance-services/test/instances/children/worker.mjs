// One host on a shared store: node worker.mjs count|save FILE KEY. It prints what it achieved.
import { once } from "node:events";
import { createVault, instanceServicesContract } from "@holdfast/instance-services";
import { createRegistry, provide, storePort, vaultPort } from "@holdfast/registry-core";
import { openSqliteStore } from "@holdfast/store";

const [job, file, key] = process.argv.slice(2);
const store = await openSqliteStore({ file });
const contract = instanceServicesContract();
const registry = createRegistry({
  contracts: [contract],
  ports: [provide(storePort, store), provide(vaultPort, createVault({ store, key }))],
});
const instances = registry.get(contract);

async function count(services) {
  let updates = 0;
  for (let attempt = 0; attempt < 1000; attempt++) {
    const { value, version } = await services.readState();
    try {
      await services.updateState({ count: (value.count ?? 0) + 1 }, version);
      updates++;
    } catch (error) {
      if (error.code !== "CONFLICT") throw error;
    }
  }
  return updates;
}

await registry.load({
  id: "probe",
  version: "1.0.0",
  register: (api) =>
    api.registerInstanceType({
      id: "probe",
      methods: ["count"],
      configSchemaVersion: 1,
      configSchema: { type: "object", properties: { label: { type: "string" } } },
      createInstance: ({ services }) => ({ count: () => count(services) }),
    }),
});
await instances.start();
console.log("ready");
await once(process.stdin, "data");

if (job === "count") {
  console.log(await instances.run("a", { label: "count" }, (call) => call.invoke("count")));
} else {
  await instances.update({ id: "a", expectedVersion: 1, config: { label: "theirs" } });
}
await registry.close();
await store.close();
