import { describeSandboxBackend } from "@holdfast/sandbox/conformance";
import { openSqliteStore } from "@holdfast/store";
import plugin from "../src/index.js";
import { standInCrabbox } from "./stand-in.js";

describeSandboxBackend("crabbox, on a stand-in command,", async () => {
  const { binary, workspaceRoot } = standInCrabbox();
  return {
    id: "crabbox",
    plugin,
    pluginConfig: { sandbox: { binary } },
    settings: { ssh: { workspaceRoot } },
    store: await openSqliteStore({ file: ":memory:" }),
  };
});
