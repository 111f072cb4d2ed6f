// Workspaces and their API keys.
import type { WorkspaceKey } from "@holdfast/previews";
import { print, printJson, printTable } from "../output.js";
import type { CommonOptions } from "../settings.js";
import { timeOf } from "./report.js";
import { note, withPreviews, type WorkspaceOptions } from "./session.js";

export interface KeyOptions extends WorkspaceOptions {
  label?: string | undefined;
}

export async function createKey(options: KeyOptions): Promise<void> {
  const { workspace, label, json } = options;
  const made = await withPreviews(options, ({ workspaces }) =>
    workspaces.createKey({ workspace, label }),
  );
  if (json) return printJson(made);
  print(made.key);
  note(`That is ${made.id} of workspace "${made.workspace}". It cannot be shown again.`);
}

export async function listKeys(options: WorkspaceOptions): Promise<void> {
  const { workspace, json } = options;
  const keys = await withPreviews(options, ({ workspaces }) => workspaces.listKeys({ workspace }));
  if (json) return printJson({ keys });
  if (keys.length === 0) return print("There are no keys.");
  printTable([["ID", "WORKSPACE", "CREATED", "LABEL"], ...keys.map(cellsOf)]);
}

function cellsOf({ id, workspace, createdAt, label }: WorkspaceKey): string[] {
  return [id, workspace, timeOf(createdAt), label];
}

export async function revokeKey(id: string, options: CommonOptions): Promise<void> {
  const revoked = await withPreviews(options, ({ workspaces }) => workspaces.revokeKey(id));
  if (options.json) printJson(revoked);
  else print(`Revoked ${revoked.id} of workspace "${revoked.workspace}".`);
}

export async function createWorkspace(name: string, options: CommonOptions): Promise<void> {
  await withPreviews(options, ({ workspaces }) => workspaces.create(name));
  const workspace = name.trim().toLowerCase();
  if (options.json) printJson({ workspace });
  else print(`Workspace "${workspace}" is ready.`);
}

export async function listWorkspaces(options: CommonOptions): Promise<void> {
  const workspaces = await withPreviews(options, (previews) => previews.workspaces.list());
  if (options.json) printJson({ workspaces });
  else print(workspaces.join("\n"));
}
