import { timesAsLong } from "../kernel/rounds.mjs";
import { COMMAND, millisecondsEach, runBare, runInSandbox, withSandboxes } from "./measure.mjs";

export function localRow(dir) {
  return withSandboxes(dir, { backend: "local" }, async (service, workspaceDir) => {
    const bare = [...(await isolationOf(service, workspaceDir)), "/bin/sh", "-c", COMMAND];
    const times = await millisecondsEach(
      301,
      () => runInSandbox(service),
      () => runBare(bare),
    );
    const peerName = "a bare bwrap spawn";
    return { work: "A local command", unit: "ms", peerName, ...timesAsLong(...times, 1.5) };
  });
}

/** bwrap with the backend's own arguments, so that both contenders isolate alike. */
async function isolationOf(service, workspaceDir) {
  const sandbox = await service.open();
  const handle = await service.requireSandboxBackendFactory("local")({
    workspaceDir,
    agentWorkspaceDir: workspaceDir,
    cfg: sandbox.config,
    assertRuntimeCurrent() {},
  });
  await sandbox.close();
  const { argv } = await handle.buildExecSpec({ command: COMMAND, env: {}, usePty: false });
  return argv.slice(0, argv.indexOf("--") + 1);
}
