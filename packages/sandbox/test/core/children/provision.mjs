// Opens a sandbox whose factory names its runtime, and then waits for a line on stdin.
import { once } from "node:events";
import { join } from "node:path";
import { createRegistry, provide, storePort } from "@holdfast/registry-core";
import { sandboxContract } from "@holdfast/sandbox";
import { openSqliteStore } from "@holdfast/store";

const dir = process.argv[2];
const store = await openSqliteStore({ file: join(dir, "store.sqlite") });
const contract = sandboxContract({
  workspaceDir: join(dir, "workspace"),
  stateDir: join(dir, "state"),
});
const registry = createRegistry({ contracts: [contract], ports: [provide(storePort, store)] });
await registry.load({
  id: "backend",
  register: (api) =>
    void api.registerSandboxBackend("test", {
      reserveRuntimeId: () => `box-of-${process.pid}`,
      async factory({ runtimeId }) {
        console.log(runtimeId);
        await once(process.stdin, "data");
        return { id: "test", runtimeId, workdir: "/", buildExecSpec() {}, runShellCommand() {} };
      },
    }),
});

const opening = registry.get(contract).open({ backend: "test" });
console.log(await opening.then((box) => box.close().then(() => "ready")).catch(({ code }) => code));
await registry.close();
await store.close();
