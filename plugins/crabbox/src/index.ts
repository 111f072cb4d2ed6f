import { definePlugin } from "@holdfast/registry-core";
import { sandbox } from "@holdfast/sandbox/plugin";
import { crabboxBackend } from "./backend.js";
import { readSettings } from "./settings.js";

export default definePlugin({
  id: "crabbox",
  uses: [sandbox],
  register(api) {
    const settings = readSettings(api.pluginConfig, api.resolvePath);
    if (settings) api.registerSandboxBackend("crabbox", crabboxBackend(settings));
  },
});
