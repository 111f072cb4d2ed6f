import { createHost, FLAT_API_RECORD, type Host, pluginLoading } from "@holdfast/host";
import { describePlugin, installResolveHook } from "@holdfast/loader";
import { valueAt } from "@holdfast/registry-core";
import { reservedPaths } from "../program.js";
import { Findings } from "./findings.js";
import type { Job, Message, PluginEntry } from "./protocol.js";
import { SLOW_MS } from "./run/disposers.js";
import { runLifecycle } from "./run/lifecycle.js";
import { Observer } from "./run/observer.js";
import { announceDetachedChildren, watchProcess } from "./run/process.js";
import { readSource } from "./source/read-source.js";

/** Reads the plugin's source and then, unless that is all that is wanted, runs it. */
export async function examine(job: Job, send: (message: Message) => void): Promise<void> {
  const step = (name: string): void => send({ type: "step", step: name });
  step("source");
  const plugin = await describePlugin(job.rootDir, pluginLoading);
  const findings = new Findings(job, lastFlatDay(job), (finding) =>
    send({ type: "finding", finding }),
  );
  for (const problem of plugin.problems) findings.addDiagnostic(problem);
  const { id } = plugin;
  if (id === undefined || plugin.problems.some(({ level }) => level === "error")) return;

  const observer = new Observer(id, job.rootDir, findings);
  const host = await createHost({
    dataDir: job.dataDir,
    // The flat calls are reported, and then work, so that what comes after them is checked too.
    config: { ...job.config, compat: { flatApiUntil: "9999-12-31" } },
    variables: { ...process.env, ...job.variables },
    bundledPaths: [],
    contracts: [observer.contract],
    reservedCommands: reservedPaths(),
    limits: { cleanupMs: SLOW_MS },
    log: observer.log,
  });
  const { secrets, config } = host.registry;
  for (const value of Object.values(job.variables)) if (value) secrets.add(value);
  findings.secrets = secrets;

  const entry = (valueAt(config, "plugins.entries") as Entries)?.[id] ?? {};
  const lacks = await readSource(plugin, await sampleApi(host, id), entry, findings);
  if (!job.runsCode || lacks.isUnreadable) return;

  installResolveHook();
  watchProcess(observer, findings, send);
  announceDetachedChildren(send);
  await runLifecycle({ host, job, plugin, entry, lacks, observer, findings, step });
}

type Entries = Record<string, PluginEntry> | undefined;

/** What this host gives every plugin, taken from one that does nothing. */
async function sampleApi({ registry }: Host, otherThan: string): Promise<object> {
  let sample = {};
  const register = (api: object): void => void (sample = api);
  const lease = await registry.open({ id: `not-${otherThan}`, register }, { mode: "full" });
  await lease.release();
  return sample;
}

function lastFlatDay({ config }: Job): string {
  const renewal = valueAt(config, "compat.flatApiUntil");
  const { removeAfter } = FLAT_API_RECORD;
  return typeof renewal === "string" && renewal > removeAfter ? renewal : removeAfter;
}
