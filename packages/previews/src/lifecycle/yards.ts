import { HoldfastError } from "@holdfast/registry-core";
import type { Yard } from "../types/wire.js";
import type { Environment } from "./environment.js";
import { invalidInput } from "./errors.js";
import { isName } from "./input.js";
import { keys } from "./keys.js";
import { put } from "./records.js";
import {
  configuredIds,
  configuredSource,
  isEphemeral,
  isLiveFork,
  primaryOf,
  yardNotFound,
} from "./sources.js";
import { livePreviewsOf } from "./views.js";

export async function listYards(env: Environment, workspace: string): Promise<Yard[]> {
  const primary = await primaryOf(env, workspace);
  const forkIds = (await livePreviewsOf(env.store, workspace)).map(({ fork }) => fork.yardId);
  const yardOf = (id: string, ephemeral: boolean): Yard => ({
    id,
    workspace,
    ephemeral,
    primary: id === primary,
  });
  return [
    ...configuredIds(env, workspace).map((id) => yardOf(id, false)),
    ...forkIds.map((id) => yardOf(id, true)),
  ];
}

/** Changes one record, and no database. */
export async function promoteYard(env: Environment, workspace: string, id: unknown): Promise<Yard> {
  if (!isName(id)) throw invalidInput("yardId", "yardId must be the id of a Yard.");
  const source = await configuredSource(env, workspace, id);
  if (source ? await isEphemeral(env, source) : await isLiveFork(env, workspace, id)) {
    const problem = `Yard "${id}" is a preview's fork, and an ephemeral Yard is never promoted.`;
    throw new HoldfastError("YARD_EPHEMERAL", problem, { field: "yardId" });
  }
  if (!source) throw yardNotFound(env, workspace, id);
  await env.store.commit([], [put(keys.primary(workspace), { yardId: id })]);
  return { id, workspace, ephemeral: false, primary: true };
}
