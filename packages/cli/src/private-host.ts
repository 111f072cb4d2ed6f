import { Console } from "node:console";
import { createHost, type Host, type HostOptions } from "@holdfast/host";
import { installResolveHook } from "@holdfast/loader";
import { HoldfastError, messageOf } from "@holdfast/registry-core";
import { reportCleanup } from "./cleanup-report.js";
import { reservedPaths } from "./program.js";

const DISPOSER_LIMIT_MS = 5000;

/** Runs `work` on a host of its own that starts no service, and then disposes its plugins. */
export async function withPrivateHost<T>(
  options: HostOptions,
  work: (host: Host) => Promise<T>,
): Promise<T> {
  installResolveHook();
  const reservedCommands = reservedPaths();
  const host = await createHost({
    mode: "discovery",
    ownership: "owned",
    reservedCommands,
    ...options,
  });
  try {
    return await work(host);
  } catch (error) {
    const message = host.registry.secrets.redact(messageOf(error));
    throw message === messageOf(error) ? error : new HoldfastError("FAILED", message);
  } finally {
    reportCleanup(await host.close({ perDisposerMs: DISPOSER_LIMIT_MS }));
  }
}

/** Gives the ids of the plugins that did not load. */
export async function loadEach({ plugins }: Host, ids: string[]): Promise<string[]> {
  await plugins.discover();
  const failed: string[] = [];
  for (const id of ids) await plugins.reload([id]).catch(() => failed.push(id));
  return failed;
}

/** Sends what plugins print with `console` to stderr, so that stdout stays valid JSON. */
export function keepStdoutForJson(): void {
  globalThis.console = new Console(process.stderr);
}
