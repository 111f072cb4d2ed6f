// From a Yard's id, or a path or URL, to the source of a fork.
import { createHash } from "node:crypto";
import { realpath, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve, sep } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import { concealPasswords, type YardSettings } from "../config.js";
import type { PlanOptions } from "../types/service.js";
import type { ForkSettings, YardAddress, YardDriver } from "../yards/types.js";
import type { Environment } from "./environment.js";
import { invalidInput } from "./errors.js";
import { quoted } from "./input.js";
import { keys } from "./keys.js";
import { valueOf } from "./records.js";
import { livePreviewsOf } from "./views.js";

export interface Source {
  readonly id: string;
  readonly address: YardAddress;
  readonly settings: ForkSettings;
  readonly driver: YardDriver;
}

/** It reads nothing from the source, so a refresh works while that is down. */
export async function findSource(
  env: Environment,
  workspace: string,
  yardId: string | undefined,
  { source: location, sourceSettings }: PlanOptions,
): Promise<Source> {
  if (location !== undefined) {
    const yard = { ...sourceSettings, source: location, workspace };
    if (yardId === undefined) return adHocSource(env, yard);
    throw invalidInput("source", "Give either a source or the id of a Yard, not both.");
  }
  const id = yardId ?? (await primaryOf(env, workspace));
  if (id === undefined) {
    const problem = `sourceYardId is missing, and workspace "${workspace}" has no primary Yard.`;
    throw invalidInput("sourceYardId", problem, choicesIn(env, workspace));
  }
  const source = await configuredSource(env, workspace, id);
  if (source) return source;
  throw (await isLiveFork(env, workspace, id))
    ? ephemeralSource()
    : yardNotFound(env, workspace, id);
}

export async function configuredSource(
  env: Environment,
  workspace: string,
  id: string,
): Promise<Source | undefined> {
  const yard = env.settings().yards.get(id);
  if (yard?.workspace !== workspace) return undefined;
  return { id, ...(await reach(env, yard, env.baseDir)) };
}

export async function primaryOf(env: Environment, workspace: string): Promise<string | undefined> {
  return valueOf<{ yardId: string }>(await env.store.get(keys.primary(workspace)))?.yardId;
}

export async function isLiveFork(
  env: Environment,
  workspace: string,
  id: string,
): Promise<boolean> {
  return (await livePreviewsOf(env.store, workspace)).some(({ fork }) => fork.yardId === id);
}

/** Also knows a fork by its path or URL, and one that another host made. */
export async function isEphemeral(env: Environment, { address, driver }: Source): Promise<boolean> {
  if (address.kind !== "postgres") {
    const forksDir = join(await realPath(env.forksDir), sep);
    if ((await realPath(address.location)).startsWith(forksDir)) return true;
  }
  return driver.isFork(address);
}

export async function refuseEphemeral(env: Environment, source: Source): Promise<void> {
  if (await isEphemeral(env, source)) throw ephemeralSource();
}

function ephemeralSource(): HoldfastError {
  const problem = "The source is a preview's fork, and an ephemeral Yard cannot be forked.";
  return invalidInput("sourceYardId", problem, "Fork the Yard that it was made from.");
}

/** The same whether the Yard is another workspace's or nobody's. */
export function yardNotFound(env: Environment, workspace: string, id: string): HoldfastError {
  const problem = `Workspace "${workspace}" has no Yard ${quoted(id)}.`;
  const remedy = choicesIn(env, workspace);
  return new HoldfastError("YARD_NOT_FOUND", problem, { field: "sourceYardId", remedy });
}

export function configuredIds(env: Environment, workspace: string): string[] {
  const yards = [...env.settings().yards];
  return yards.filter(([, yard]) => yard.workspace === workspace).map(([id]) => id);
}

function choicesIn(env: Environment, workspace: string): string {
  const ids = configuredIds(env, workspace);
  if (ids.length > 0) return `Its Yards are ${ids.join(", ")}.`;
  return "Add one under previews.yards in the config.";
}

async function adHocSource(env: Environment, yard: YardSettings): Promise<Source> {
  concealPasswords(yard, env.registry.secrets);
  const { address, settings, driver } = await reach(env, yard, resolve());
  // Without the password, which could otherwise be guessed from the id.
  const hash = createHash("sha256").update(driver.describe(address.location)).digest("hex");
  return { id: `yard_${hash.slice(0, 12)}`, address, settings, driver };
}

async function reach(
  env: Environment,
  yard: YardSettings,
  baseDir: string,
): Promise<Omit<Source, "id">> {
  const { source, workspace: _workspace, ...others } = yard;
  const { references, owners, keepAll, exclude, derivedKeys, ...connection } = others;
  const settings = { references, owners, keepAll, exclude, derivedKeys };
  const address = { ...connection, env: env.variables, ...(await addressOf(source, baseDir)) };
  return { address, settings, driver: await env.driverFor(address.kind) };
}

async function addressOf(source: string, baseDir: string): Promise<YardAddress> {
  const written = source.trim();
  const scheme = /^([a-z][\w+.-]*):\/\//i.exec(written)?.[1]?.toLowerCase();
  if (scheme === "postgres" || scheme === "postgresql") {
    return { kind: "postgres", location: scheme + written.slice(scheme.length) };
  }
  if (scheme !== undefined || written === "") {
    const problem = scheme ? `A source cannot be a ${scheme}:// URL.` : "The source is empty.";
    const remedy = "Give the path of a SQLite file or document collection, or a postgres:// URL.";
    throw invalidInput("source", problem, remedy);
  }
  const location = resolve(baseDir, written.replace(/^~(?=$|\/)/, homedir));
  const found = await stat(location).catch(() => undefined);
  const isCollection = found?.isDirectory() || /\.(json|jsonl|ndjson)$/i.test(location);
  return { kind: isCollection ? "documents" : "sqlite", location };
}

function realPath(path: string): Promise<string> {
  return realpath(path).catch(() => path);
}
