import { readdirSync } from "node:fs";
import { definePlugin } from "@holdfast/registry-core";
import { uses } from "./contracts.js";
import { openEngine } from "./engine.js";
import { registerPages } from "./pages.js";
import { registerProviders } from "./providers.js";
import { registerState } from "./state.js";
import { registerWorkflow } from "./workflow.js";

export default definePlugin({
  id: "soak",
  version: "1.0.0",
  uses,
  register(api) {
    const engine = openEngine();
    api.lifecycle.onDispose(() => engine.close());

    api.registerGatewayMethod("soak.work", () => engine.work().then(() => ({})));
    api.registerGatewayMethod("soak.vitals", () => {
      // The buffers that one collection frees are still counted until the next begins.
      globalThis.gc?.();
      globalThis.gc?.();
      const { heapUsed, external, rss } = process.memoryUsage();
      return { memory: heapUsed + external, rss, descriptors: readdirSync("/dev/fd").length };
    });

    registerPages(api, engine);
    registerProviders(api, engine);
    registerState(api);
    registerWorkflow(api, engine);
  },
});
