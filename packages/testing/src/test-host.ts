import { randomUUID } from "node:crypto";
import { createHost, dataPaths, type Host } from "@holdfast/host";
import { HoldfastError } from "@holdfast/registry-core";
import { nextApproval } from "./approvals.js";
import { type Attribution, attribution } from "./attribution.js";
import { manualClock } from "./clock.js";
import { closeAndInspect, watchDisposals } from "./closing.js";
import { epochOf, hostConfigOf, withConfigured, withEntry } from "./config.js";
import { makeDataDir, removeDataDir } from "./data-dir.js";
import { LeakError, type Leftover } from "./errors.js";
import { MemoryHttp } from "./memory-http.js";
import { ModelScript } from "./model/scripted-model.js";
import { checkedEntry, entriesOf, idOf, PluginLoader } from "./plugins.js";
import { RunningTurns, runTurn, textIn } from "./turns.js";
import type { LogLine, PluginEntry, TestHost, TestHostOptions } from "./types.js";

const CLOSE_WITHIN_MS = 2500;

/** Starts the real host with these plugins. It rejects with every diagnostic if one fails. */
export async function createTestHost(options: TestHostOptions = {}): Promise<TestHost> {
  const dataDir = makeDataDir();
  const attributed = attribution();
  try {
    return await attributed.within(() => start(options, dataDir, attributed));
  } catch (error) {
    await attributed.tracker.finish();
    removeDataDir(dataDir);
    throw error;
  }
}

async function start(
  options: TestHostOptions,
  dataDir: string,
  { tracker, within }: Attribution,
): Promise<TestHost> {
  const { contracts, limits, variables, closeWithinMs: withinMs = CLOSE_WITHIN_MS } = options;
  const entries = await entriesOf(options.plugins ?? []);
  const token = randomUUID();
  const logs: LogLine[] = [];
  const events: { event: string; payload: unknown }[] = [];
  const turns = new RunningTurns();
  const clock = manualClock(epochOf(options.now), () => turns.settle(host));
  const http = new MemoryHttp(token);
  const model = new ModelScript();
  model.script(...(options.model ?? []));

  const host: Host = await createHost({
    dataDir,
    config: hostConfigOf(options.config ?? {}, entries),
    bundledPaths: options.bundled ? undefined : [],
    storeInMemory: true,
    modelFetch: model.fetch,
    log: (level, message, pluginId) => void logs.push({ level, message, pluginId }),
    clock,
    token,
    contracts,
    limits,
    variables,
  });
  const { registry, agentHooks } = host;
  const loader = new PluginLoader(registry, tracker, options.allowDegraded ?? false);
  const disposalFaults = watchDisposals(registry);
  registry.onBroadcast((broadcast) => {
    events.push({ event: broadcast.event, payload: broadcast.payload });
    if (!registry.closing) turns.note(broadcast);
  });

  async function shutDown(): Promise<void> {
    http.disconnect();
    turns.giveUp();
    try {
      const left = await closeAndInspect({ host, clock, tracker, disposalFaults, withinMs });
      const untold = model.faults.map(({ message }): Leftover => ({ kind: "script", message }));
      if (left.length + untold.length > 0) throw new LeakError([...left, ...untold]);
    } finally {
      removeDataDir(dataDir);
    }
  }

  async function reload(id: string, changes: Partial<PluginEntry> = {}): Promise<void> {
    const before = entries.get(id);
    if (!before) throw notUnderTest(id, entries.keys());
    const entry = checkedEntry({ ...before, ...changes });
    if (changes.plugin) {
      const newId = await idOf(changes.plugin);
      if (newId !== id) throw notUnderTest(newId, [id]);
    }

    const serving = registry.generation(id);
    await registry.updateConfig(withEntry(registry.config, id, entry));
    try {
      await loader.load([[id, entry]]);
    } finally {
      if (registry.generation(id) !== serving) entries.set(id, entry);
      else await registry.updateConfig(withEntry(registry.config, id, before));
    }
  }

  try {
    for (const [id, entry] of entries) entries.set(id, withConfigured(registry.config, id, entry));
    await loader.load(entries);
    host.files.serve();
    await host.mount(http.server);
    loader.refuseFailed();
  } catch (error) {
    // The load's faults come first; what they left behind follows from them.
    await shutDown().catch(() => {});
    throw error;
  }

  let closing: Promise<void> | undefined;
  // Only the first call reports, so a test can expect a leak of a host that it is `using`.
  const close = (): Promise<void> => closing?.catch(() => {}) ?? (closing = within(shutDown));

  return {
    clock: { ...clock, advance: (ms) => within(() => clock.advance(ms)) },
    model,
    registry,
    logs,
    events,
    workspaceDir: dataPaths(dataDir).workspace,
    call: (method, params, how) => within(() => host.gateway.call(method, params, how) as never),
    async invokeTool(name, args = {}, how) {
      const request = { includeOptional: true, ...how, name, args };
      const outcome = await within(() => agentHooks.invokeTool(request));
      const text = outcome.ok ? textIn(outcome.output.content) : outcome.error.message;
      return { ...outcome, text };
    },
    async turn(message, how) {
      const result = await within(() => runTurn(host, message, how));
      const fault = model.faults.findLastIndex(({ code }) => code === result.errorCode);
      if (fault >= 0) throw model.faults.splice(fault, 1)[0];
      return result;
    },
    fetch: (path, how) => within(() => http.fetch(path, how)),
    nextApproval: () => nextApproval(host, (approval) => approval),
    answerApproval: (decision) =>
      nextApproval(host, (approval) => {
        within(() => agentHooks.resolveApproval(approval.id, decision));
        return approval;
      }),
    reload: (id, changes) => within(() => reload(id, changes)),
    diagnostics(id) {
      const statuses = registry.plugins().filter((it) => id === undefined || it.id === id);
      if (id !== undefined && statuses.length === 0) throw notUnderTest(id, entries.keys());
      return statuses.flatMap(({ diagnostics }) => diagnostics);
    },
    use: (work) => within(() => work(host)),
    close,
    [Symbol.asyncDispose]: close,
  };
}

function notUnderTest(id: string, known: Iterable<string>): HoldfastError {
  return new HoldfastError("INVALID_OPTION", `"${id}" is not the id of the plugin under test.`, {
    remedy: `Use one of: ${[...known].join(", ")}.`,
  });
}
