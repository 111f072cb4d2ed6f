import type { SandboxRemovalReport, SandboxRuntimeRow, SandboxService } from "@holdfast/sandbox";
import { print, printJson, printTable, withProgress } from "../output.js";
import { withSandboxes } from "../sandbox/session.js";
import type { CommonOptions } from "../settings.js";

export interface RecreateOptions extends CommonOptions {
  all?: boolean | undefined;
  session?: string | undefined;
  agent?: string | undefined;
  backend?: string | undefined;
  force?: boolean | undefined;
}

export async function list(options: CommonOptions): Promise<void> {
  const listing = await manage(options, "Asking the backends", (sandboxes) => sandboxes.list());
  if (options.json) return printJson(listing);

  const { mode, defaultBackend, scope, workspaceAccess, runtimes } = listing;
  print(
    `Mode ${mode}, backend ${defaultBackend}, scope ${scope}, workspace access ${workspaceAccess}.`,
  );
  if (runtimes.length === 0) return print("There are no sandboxes.");
  print();
  printTable([["RUNTIME", "BACKEND", "SCOPE", "STATE", "LAST USED"], ...runtimes.map(cellsOf)]);
  for (const { runtimeId, problem, removalError } of runtimes) {
    if (removalError ?? problem) print(`\n${runtimeId}: ${removalError ?? problem}`);
  }
}

function cellsOf(row: SandboxRuntimeRow): string[] {
  const lastUsed = new Date(row.lastUsedAtMs).toISOString().replace(/\.\d+/, "");
  return [row.runtimeId, row.backendId, row.scopeKey, stateOf(row), lastUsed];
}

function stateOf({ state, running, configLabelMatch }: SandboxRuntimeRow): string {
  if (state !== "ready") return state;
  if (running === undefined) return "unknown";
  const activity = running ? "running" : "stopped";
  return configLabelMatch === false ? `${activity}, config changed` : activity;
}

export async function recreate(options: RecreateOptions): Promise<void> {
  const { all, session, agent, backend, force } = options;
  const report = await manage(options, "Removing sandboxes", (sandboxes) =>
    sandboxes.recreate({ all, session, agent, backend, force }),
  );
  printRemovals(report, options);
}

export async function prune(options: CommonOptions): Promise<void> {
  const report = await manage(options, "Removing sandboxes", (sandboxes) => sandboxes.prune());
  printRemovals(report, options);
}

function manage<T>(
  options: CommonOptions,
  label: string,
  work: (sandboxes: SandboxService) => Promise<T>,
): Promise<T> {
  return withSandboxes(options, (sandboxes) => withProgress(label, work(sandboxes)));
}

function printRemovals({ removed, failed }: SandboxRemovalReport, { json }: CommonOptions): void {
  if (failed.length > 0) process.exitCode = 1;
  if (json) return printJson({ ok: failed.length === 0, removed, failed });

  for (const { runtimeId, scopeKey, leftBehind } of removed) {
    const name = `${runtimeId} (${scopeKey})`;
    print(leftBehind ? `Forgot ${name}, which may still exist: ${leftBehind}` : `Removed ${name}.`);
  }
  for (const { runtimeId, message } of failed) {
    process.stderr.write(`holdfast: ${runtimeId} was not removed, and stays listed: ${message}\n`);
  }
  if (removed.length + failed.length === 0) print("There was nothing to remove.");
}
