import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { bundledPluginPaths, type Host, pluginLoading } from "@holdfast/host";
import { pluginAt, type PluginDescription } from "@holdfast/loader";
import { isHoldfastError, type LoadError, type PluginSource } from "@holdfast/registry-core";
import { type Leak, trackLeaks } from "@holdfast/testing/leaks";
import type { Findings } from "../findings.js";
import { type Job, placeFrom, type PluginEntry } from "../protocol.js";
import type { Lacks } from "../source/source-file.js";
import { MemoryWatch } from "./memory.js";
import type { Observer } from "./observer.js";
import { addStandIns, modulesWithStandIns, needsStandIns } from "./stand-ins.js";

/** For what a plugin starts without waiting for it. */
const SERVING_MS = 100;
const DISPOSAL_MS = 5000;

export interface Trial {
  readonly host: Host;
  readonly job: Job;
  readonly plugin: PluginDescription;
  readonly entry: PluginEntry;
  readonly lacks: Lacks;
  readonly observer: Observer;
  readonly findings: Findings;
  readonly step: (name: string) => void;
}

/** Takes the plugin through all that a serving host does to one, and reports what is left. */
export async function runLifecycle(trial: Trial): Promise<void> {
  const { host, job, observer, findings, step } = trial;
  await host.serve({ port: 0 });
  const tracker = trackLeaks({ hostDirs: [dirname(fileURLToPath(import.meta.url))] });
  const source = tracker.watch(await sourceOf(trial), job.rootDir);
  const memory = new MemoryWatch();

  step("load");
  if (await load(trial, source)) {
    await reloadRepeatedly(trial, source, memory);
    step("disable");
    await host.registry.unload(observer.id, { graceMs: 0 });
    if ((await areDisposed(observer.disposals)) && !observer.hasSlowDisposer) {
      step("enable");
      await load(trial, source);
    }
  }

  step("shutdown");
  const { pending } = await host.close({ graceMs: observer.hasSlowDisposer ? 0 : DISPOSAL_MS });
  const labels = pending.map(({ label }) => label);
  if (labels.length > 0) return reportUnfinished(trial, labels);

  const leaks = await tracker.finish();
  for (const leak of leaks) reportLeak(findings, leak);
  // The leaks had their share in the growth, and have been ended by now.
  const mayBeLeaks = leaks.length > 0 && !(await memory.isStillGrown());
  const growth = mayBeLeaks ? undefined : memory.steadyGrowth();
  const kept = (await memory.keptGenerations(observer.apis)) ?? growth;
  if (kept) findings.add("error", kept);
}

async function sourceOf({
  host,
  plugin,
  entry,
  lacks,
  observer,
  findings,
}: Trial): Promise<PluginSource> {
  findings.hasStandIns = needsStandIns(lacks);
  observer.prepare = (api) => addStandIns(api, lacks);
  const { config, ...settings } = entry;
  const hostModules = modulesWithStandIns(lacks, plugin.hostModules);
  const { secrets } = host.registry;
  const options = { ...pluginLoading, hostModules, config, settings, secrets };
  const source = await pluginAt(plugin.rootDir, options);
  if (!bundledPluginPaths().includes(plugin.rootDir)) return source;
  // One that comes with the host may do more, and needs no grants.
  return { ...source, open: async () => ({ ...(await source.open()), origin: "bundled" }) };
}

async function load({ host, observer }: Trial, source: PluginSource): Promise<boolean> {
  try {
    const { diagnostics } = await host.registry.load(source);
    // Those from before `register`, such as the manifest's, have no line.
    for (const it of diagnostics) observer.reportIfNew(it);
    await sleep(SERVING_MS);
    return true;
  } catch (error) {
    if (!isHoldfastError(error) || !("diagnostics" in error)) throw error;
    for (const it of (error as LoadError).diagnostics) observer.reportIfNew(it);
    return false;
  }
}

async function reloadRepeatedly(
  trial: Trial,
  source: PluginSource,
  memory: MemoryWatch,
): Promise<void> {
  const { job, observer, step } = trial;
  for (let count = 1; count <= job.reloads && !observer.hasSlowDisposer; count++) {
    step(`reload ${count}`);
    if (!(await load(trial, source))) return;
    if (!(await areDisposed(observer.disposals.slice(0, -1)))) return;
    await memory.sample();
  }
}

function areDisposed(disposals: readonly Promise<void>[]): Promise<boolean> {
  return Promise.race([Promise.all(disposals).then(() => true), sleep(DISPOSAL_MS, false)]);
}

function reportUnfinished({ findings }: Trial, labels: string[]): void {
  findings.add("error", {
    code: "NOT_DISPOSED",
    message: `Its disposal did not finish, and still waits for: ${[...new Set(labels)].join(", ")}.`,
    remedy: "Make that settle. What the plugin leaves behind can be checked only then.",
  });
}

function reportLeak(findings: Findings, { kind, what, place, count, remedy }: Leak): void {
  const times = count > 1 ? ` (${count} times)` : "";
  const message = `It leaves behind ${what}${times}.`;
  findings.add(
    "error",
    { code: `LEFTOVER_${kind.toUpperCase()}`, message, remedy },
    placeFrom(place),
  );
}
