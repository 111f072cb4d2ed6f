import type { Api } from "./contracts.js";

/** Methods that write and read plugin state and the plugin's versioned instance state. */
export function registerState(api: Api): void {
  const counters = () =>
    api.runtime.state.openKeyedStore<number>({ namespace: "counters", maxEntries: 10 });
  const blobs = () =>
    api.runtime.state.openBlobStore<null>({
      namespace: "blobs",
      maxEntries: 10_000,
      maxBytesPerEntry: 1000,
      maxBytesPerNamespace: 10_000_000,
    });
  const { own } = api.instances;

  api.registerGatewayMethod("soak.count", async () => {
    await counters().update("count", (count = 0) => count + 1);
    return {};
  });
  api.registerGatewayMethod("soak.swap", async () => {
    const { value, version } = await own.readState();
    try {
      await own.updateState({ count: Number(value.count ?? 0) + 1 }, version);
      return { swapped: true };
    } catch (error) {
      if ((error as { code?: string }).code === "CONFLICT") return { swapped: false };
      throw error;
    }
  });
  api.registerGatewayMethod("soak.totals", async () => ({
    count: (await counters().lookup("count")) ?? 0,
    swap: (await own.readState()).value.count ?? 0,
  }));

  api.registerGatewayMethod("soak.putBlob", async ({ params }) => {
    await blobs().register(String(params.key), Buffer.from(String(params.key)), null);
    return {};
  });
  api.registerGatewayMethod("soak.getBlob", async ({ params }) => {
    const found = await blobs().lookup(String(params.key));
    return { text: found ? Buffer.from(found.bytes).toString() : null };
  });
}
