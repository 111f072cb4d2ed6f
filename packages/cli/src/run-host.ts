import Module from "node:module";
import { createHost, type Host } from "@holdfast/host";
import { installResolveHook } from "@holdfast/loader";
import { deferred } from "@holdfast/registry-core";
import { reportCleanup } from "./cleanup-report.js";
import { watchConfig } from "./config-watch.js";
import { catchFaults } from "./faults.js";
import { createLog, sendConsoleTo } from "./log.js";
import { withProgress } from "./output.js";
import { reservedPaths, version } from "./program.js";
import { announce, runningHosts } from "./running-host.js";
import { type CommonOptions, settingsOf } from "./settings.js";

// SIGHUP is what a closed terminal sends.
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

export interface RunOptions extends CommonOptions {
  port?: number | undefined;
  watch?: boolean | undefined;
  shutdownDelayMs?: number | undefined;
}

export interface Address {
  url: string;
  port: number;
}

/** Serves until a signal comes or `whileServing` settles, and then closes the host. */
export async function runHost(
  options: RunOptions,
  whileServing: (host: Host, address: Address) => Promise<void>,
): Promise<void> {
  const settings = settingsOf(options);
  installResolveHook();
  const host = await createHost({
    ...settings,
    cacheDir: compileCacheDir(),
    log: createLog({ json: options.json }),
    reservedCommands: reservedPaths(),
    shutdownDelayMs: options.shutdownDelayMs,
    version,
  });

  const stopped = deferred();
  // A repeat does not force the exit: npm passes on a Ctrl+C that the terminal has sent already.
  for (const signal of STOP_SIGNALS) process.on(signal, () => stopped.resolve());
  catchFaults(host, (fault) => host.registry.report(fault));
  sendConsoleTo(host.registry.logger);

  let withdraw: (() => Promise<void>) | undefined;
  let unwatch: (() => void) | undefined;
  try {
    const starting = Promise.race([host.serve({ port: options.port }), stopped.promise]);
    const address = await withProgress("Loading plugins", starting);
    if (!address) return;

    withdraw = await announce(settings.dataDir, address.url);
    await warnOfOtherHosts(host, settings.dataDir);
    if (options.watch) host.plugins.watch();
    if (options.watch && settings.configFile) unwatch = watchConfig(settings.configFile, host);
    await Promise.race([whileServing(host, address), stopped.promise]);
  } finally {
    unwatch?.();
    reportCleanup(await withProgress("Waiting for running calls", host.close()));
    await withdraw?.();
  }
}

/** Set by the command's launcher, unless the user has turned it off. Node 20 has none. */
function compileCacheDir(): string | undefined {
  return (Module as { getCompileCacheDir?: () => string | undefined }).getCompileCacheDir?.();
}

async function warnOfOtherHosts({ registry }: Host, dataDir: string): Promise<void> {
  for (const { url, pid } of await runningHosts(dataDir)) {
    if (pid === process.pid) continue;
    registry.logger.warn(
      `The host at ${url} (process ${pid}) also uses ${dataDir}, so the two share plugins' state. ` +
        "Unless that is meant, stop one or pass another --data.",
    );
  }
}
