import { Writable } from "node:stream";
import { createRegistry, provide, storePort } from "@holdfast/registry-core";
import { openSqliteStore } from "@holdfast/store";
import { onTestFinished } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { closeWithoutLeaks } from "../../../../test-support/registry.js";
import { type SshdOptions, startSshd } from "../../../../test-support/sshd.js";
import { sandboxContract } from "../../src/index.js";
import { PATH } from "./support.js";

/** A server that stops with the test. */
export async function ownSshd(context, options?: SshdOptions) {
  const sshd = await startSshd(context, options);
  onTestFinished(() => sshd.stop());
  return sshd;
}

/** The real contract on the ssh backend. A host made with another's `dir` shares its store. */
export async function sshHost(
  ssh,
  { dir = tempDir({ "workspace/a.txt": "seeded" }), env = {} } = {},
) {
  const settings = { workspaceRoot: `${dir}/remote it's 100%`, ...ssh };
  const store = await openSqliteStore({ file: `${dir}/store.db` });
  const contract = sandboxContract({
    workspaceDir: `${dir}/workspace`,
    stateDir: `${dir}/state`,
    env: { PATH, ...env },
  });
  const registry = createRegistry({
    contracts: [contract],
    ports: [provide(storePort, store)],
    config: { agents: { defaults: { sandbox: { mode: "all", backend: "ssh", ssh: settings } } } },
  });
  onTestFinished(() => closeWithoutLeaks(registry).finally(() => store.close()));
  const service = registry.get(contract);

  async function run(command: string, { onOutput = () => {}, ...request } = {}) {
    const output = { stdout: [], stderr: [] };
    const sink = (chunks) =>
      new Writable({
        write(chunk, _encoding, done) {
          chunks.push(chunk);
          onOutput();
          done();
        },
      });
    const sandbox = await service.open();
    const sinks = { stdout: sink(output.stdout), stderr: sink(output.stderr) };
    const result = await sandbox
      .exec({ command, ...sinks, ...request })
      .finally(() => sandbox.close());
    const [stdout, stderr] = Object.values(output).map((each) => Buffer.concat(each).toString());
    return { ...result, stdout, stderr };
  }

  const rows = async () => (await service.list()).runtimes;
  return { service, run, rows, dir, remote: settings.workspaceRoot, close: () => registry.close() };
}
