import { stoppableCommand } from "../../shell/process-cleanup.js";
import type { SandboxExecParams } from "../../types/backend.js";
import type { Engine } from "./engine.js";
import { writeEnvFile } from "./env-file.js";

export interface PreparedExec {
  args: string[];
  cleanup(): Promise<void>;
}

/** The start of every `exec`. */
export function execFlags({ name }: Engine): string[] {
  // Podman watches even piped input for the keys that detach, which any binary file may hold.
  return name === "podman" ? ["exec", "--detach-keys=", "-i"] : ["exec", "-i"];
}

export async function prepareExec(
  engine: Engine,
  container: string,
  { command, workdir, env, usePty }: SandboxExecParams & { workdir: string },
): Promise<PreparedExec> {
  const file = await writeEnvFile(env);
  const flags = [...(usePty ? ["-t"] : []), "-w", workdir, "--env-file", file.path];
  const line = stoppableCommand(file.prelude + command, env);
  return {
    args: [...execFlags(engine), ...flags, container, "/bin/sh", "-lc", line],
    cleanup: () => file.remove(),
  };
}
