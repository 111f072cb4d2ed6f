import { openSqliteStore } from "@holdfast/store";
import { describeSandboxBackend } from "../../src/conformance.js";
import { standInEngine } from "./stand-in.js";

describeSandboxBackend("docker, on a stand-in engine,", async (context) => ({
  id: "docker",
  env: standInEngine(context, "docker").env,
  store: await openSqliteStore({ file: ":memory:" }),
}));

// Only on request: this makes containers on the developer's engine, and may pull an image.
for (const id of process.env.HOLDFAST_TEST_ENGINES?.match(/docker|podman/g) ?? []) {
  describeSandboxBackend(id, async () => ({
    id,
    store: await openSqliteStore({ file: ":memory:" }),
  }));
}
