import { randomUUID } from "node:crypto";
import { stat } from "node:fs/promises";
import {
  checkUpOnStore,
  dataPaths,
  DEFAULT_PORT,
  gatewayConfigOf,
  type Host,
} from "@holdfast/host";
import type { PluginList, PluginRow } from "@holdfast/loader";
import { type Diagnostic, isHoldfastError, messageOf, valueAt } from "@holdfast/registry-core";
import { catchFaults } from "../faults.js";
import { countOf, print, printJson, printTable, withProgress } from "../output.js";
import { keepStdoutForJson, withPrivateHost } from "../private-host.js";
import { runningHosts } from "../running-host.js";
import { checkSecrets } from "../secrets-check.js";
import { type CommonOptions, type Settings, settingsOf } from "../settings.js";
import { printPlugins } from "./plugins.js";

interface Check {
  name: string;
  status: "ok" | "warn" | "error";
  detail: string;
}

interface Findings extends PluginList {
  checks: Check[];
}

/** A config, data directory or store that cannot be opened ends it with that one message. */
export async function doctor(options: CommonOptions): Promise<void> {
  if (options.json) keepStdoutForJson();
  const settings = settingsOf(options);
  const port = await checkPort(settings);
  const faults: Diagnostic[] = [];
  const examining = withPrivateHost(settings, (host) => {
    catchFaults(host, (fault) => faults.push(fault));
    return examine(host, settings);
  });
  const { checks, ...list } = await withProgress("Loading plugins", examining);
  checks.push(port);
  list.diagnostics.push(...faults);

  const problems =
    checks.filter(({ status }) => status === "error").length +
    list.plugins.filter(isProblem).length +
    list.diagnostics.filter(({ level }) => level === "error").length;
  if (problems > 0) process.exitCode = 1;

  const { plugins, diagnostics } = list;
  if (options.json) return printJson({ ok: problems === 0, checks, plugins, diagnostics });
  printTable(checks.map(({ name, status, detail }) => [status, name, detail]));
  print();
  printPlugins(list);
  print(`\n${problems === 0 ? "No problems" : countOf(problems, "problem")} found.`);
}

/** A path that leads to no plugin has no id, so `plugins.allow` would pass it off as disabled. */
function isProblem({ status, diagnostics }: PluginRow): boolean {
  if (status === "failed" || status === "degraded") return true;
  return diagnostics.some(({ code }) => code === "MANIFEST_MISSING");
}

async function examine(host: Host, settings: Settings): Promise<Findings> {
  const { configFile, dataDir } = settings;
  const checks: Check[] = [
    { name: "config", status: "ok", detail: configFile ?? "none, so the defaults apply" },
    { name: "data", status: "ok", detail: `${dataDir} is writable` },
    ...(await checkUpOnStore(settings, host)),
    ...(await checkTokenFile(dataPaths(dataDir).token)),
    ...(await checkSecrets(host, settings)),
    checkModel(host),
  ];
  await host.plugins.loadAll();
  const list = await host.plugins.list();
  return { checks, ...list, diagnostics: [...host.configWarnings, ...list.diagnostics] };
}

/** From the config alone, since a request could cost money. */
function checkModel({ registry, agentRunner }: Host): Check {
  const setting = valueAt(registry.config, "agents.defaults.model");
  if (setting === undefined) {
    const detail = "none, so only commands and tools work; set agents.defaults.model to chat";
    return { name: "model", status: "ok", detail };
  }
  const problem = agentRunner.whyUnavailable();
  if (problem) return { name: "model", status: "error", detail: problem };
  const model = JSON.stringify(valueAt(setting, "primary") ?? setting);
  const detail = `${model} has a provider; a chat message shows whether it knows the model and key`;
  return { name: "model", status: "ok", detail };
}

async function checkTokenFile(file: string): Promise<Check[]> {
  const stats = await stat(file).catch(() => undefined);
  if (!stats || process.platform === "win32") return [];
  if ((stats.mode & 0o077) === 0) return [{ name: "token", status: "ok", detail: file }];
  const detail = `Other users may read ${file}. Delete it, and serve will generate a new one.`;
  return [{ name: "token", status: "error", detail }];
}

async function checkPort(settings: Settings): Promise<Check> {
  const urls = (await runningHosts(settings.dataDir)).map(({ url }) => url);
  if (urls.length > 0) {
    return { name: "port", status: "ok", detail: `a host is running at ${urls.join(", ")}` };
  }

  // A gateway with no plugin, and a token that nobody has, listens just as `serve` would.
  return withPrivateHost({ ...settings, token: randomUUID() }, async ({ gateway, registry }) => {
    const { port = DEFAULT_PORT, bind } = gatewayConfigOf(registry.config);
    try {
      await gateway.listen({ port, bind });
      return { name: "port", status: "ok", detail: `${port || "any free one"} can be used` };
    } catch (error) {
      // `serve --port` gets round a taken port.
      const status = isHoldfastError(error, "PORT_IN_USE") ? "warn" : "error";
      return { name: "port", status, detail: messageOf(error) };
    }
  });
}
