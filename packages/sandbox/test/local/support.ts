import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import { type Clock, provide, storePort } from "@holdfast/registry-core";
import { openSqliteStore } from "@holdfast/store";
import { onTestFinished } from "vitest";
import { testRegistry } from "../../../../test-support/registry.js";
import { sandboxContract } from "../../src/index.js";
import type { SandboxWorkspaceAccess } from "../../src/types/config.js";
import type { SandboxExecRequest } from "../../src/types/service.js";
import { scratchDir } from "../bridge/support.js";

export async function openLocal({
  workspaceAccess = "rw" as SandboxWorkspaceAccess,
  env = process.env,
  clock = undefined as Clock | undefined,
} = {}) {
  const dir = scratchDir();
  const workspaceDir = join(dir, "workspace");
  mkdirSync(workspaceDir);
  writeFileSync(join(workspaceDir, "notes"), "from the host");
  const store = await openSqliteStore({ file: ":memory:" });
  onTestFinished(() => store.close());
  const contract = sandboxContract({ workspaceDir, stateDir: join(dir, "state"), env });
  const registry = testRegistry({
    contracts: [contract],
    ports: [provide(storePort, store)],
    config: { agents: { defaults: { sandbox: { mode: "all", workspaceAccess } } } },
    ...(clock && { clock }),
  });
  const service = registry.get(contract);
  const sandbox = await service.open();
  onTestFinished(() => sandbox.close());

  function start(command: string, options: Partial<SandboxExecRequest> = {}) {
    let text = "";
    const sink = new Writable({
      write(chunk, _encoding, done) {
        text += chunk;
        done();
      },
    });
    const result = sandbox.exec({ command, stdout: sink, stderr: sink, ...options });
    return { result, output: () => text };
  }

  async function run(command: string, options?: Partial<SandboxExecRequest>) {
    const { result, output } = start(command, options);
    return { ...(await result), output: output() };
  }

  return { dir, workspaceDir, service, start, run };
}
