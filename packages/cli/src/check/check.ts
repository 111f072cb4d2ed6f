import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { expandVariables, pluginLoading, readConfigFile } from "@holdfast/host";
import { describePlugin } from "@holdfast/loader";
import { isPlainObject, valueAt } from "@holdfast/registry-core";
import { printJson, withProgress } from "../output.js";
import type { CommonOptions } from "../settings.js";
import type { Job } from "./protocol.js";
import { inOrder, printReport } from "./report.js";
import { supervise } from "./supervise.js";

export interface CheckOptions extends CommonOptions {
  static?: boolean | undefined;
  reloads: number;
  timeout: number;
}

export async function check(path: string, options: CheckOptions): Promise<void> {
  const plugin = await describePlugin(path, pluginLoading);
  const { rootDir, id = basename(rootDir) } = plugin;
  const settings = await settingsFor(id, options.config);

  const home = await mkdtemp(join(tmpdir(), "holdfast-check-"));
  try {
    await mkdir(join(home, "tmp"));
    const job: Job = {
      ...settings,
      rootDir,
      dataDir: join(home, ".holdfast"),
      runsCode: !options.static,
      reloads: options.reloads,
    };
    const run = supervise(job, home, options.timeout);
    const label = (): string => `Checking ${id}: ${run.steps.at(-1) ?? "start"}`;
    const findings = inOrder(await withProgress(label, run.findings));

    const ok = findings.every(({ level }) => level !== "error");
    const version = plugin.manifest?.version;
    const outcome = { ok, id, version, rootDir, steps: run.steps, findings };
    if (options.json) printJson(outcome);
    else printReport(outcome);
    if (!ok) process.exitCode = 1;
  } finally {
    await rm(home, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** The plugin may be a stranger's, so it gets only its own entry, of a config that was named. */
async function settingsFor(
  id: string,
  file: string | undefined,
): Promise<Pick<Job, "config" | "hasConfig" | "variables">> {
  if (file === undefined) return { config: {}, hasConfig: false, variables: {} };
  const whole = await readConfigFile(resolve(file));
  const entries = valueAt(whole, "plugins.entries");
  const entry = isPlainObject(entries) && Object.hasOwn(entries, id) ? entries[id] : {};
  const config = { compat: whole.compat, plugins: { entries: { [id]: entry } } };
  // Here, so that an unset variable is named with the user's file.
  expandVariables(config, process.env, file);
  const text = JSON.stringify(config);
  const named = Object.entries(process.env).filter(([name]) => text.includes(`\${${name}}`));
  return { config, hasConfig: true, variables: Object.fromEntries(named) };
}
