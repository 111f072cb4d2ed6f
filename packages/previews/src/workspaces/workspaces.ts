import { createHash, randomBytes } from "node:crypto";
import { HoldfastError, type Store } from "@holdfast/registry-core";
import { scan } from "@holdfast/registry-core/store-scan";
import { DEFAULT_WORKSPACE, type PreviewSettings, WORKSPACE_PATTERN } from "../config.js";
import { invalidInput } from "../lifecycle/errors.js";
import { isName, quoted } from "../lifecycle/input.js";
import { API_KEYS, WORKSPACES } from "../lifecycle/keys.js";
import { put, valueOf, valuesUnder } from "../lifecycle/records.js";
import type { InWorkspace, WorkspacesService } from "../types/service.js";
import type { NewWorkspaceKey, WorkspaceKey } from "../types/wire.js";

const KEY_PREFIX = "av_workspace_";
const VALID_NAME = new RegExp(WORKSPACE_PATTERN);

/** Keys are 256 random bits, so a slow or salted hash would add nothing. */
const recordKeyOf = (key: string): string =>
  API_KEYS + createHash("sha256").update(key).digest("hex");

export class Workspaces implements WorkspacesService {
  readonly #store: Store;
  readonly #settings: () => PreviewSettings;

  constructor(store: Store, settings: () => PreviewSettings) {
    this.#store = store;
    this.#settings = settings;
  }

  async list(): Promise<string[]> {
    const stored = await valuesUnder<{ name: string }>(this.#store, WORKSPACES);
    return [...new Set([...this.#implied(), ...stored.map(({ name }) => name)])].sort();
  }

  async create(name: string): Promise<void> {
    const checked = checkedName(name);
    await this.#store.commit([], [put(WORKSPACES + checked, { name: checked })]);
  }

  /** The name of a workspace that exists. */
  async resolve({ workspace = DEFAULT_WORKSPACE }: InWorkspace = {}): Promise<string> {
    const name = checkedName(workspace);
    if (this.#implied().includes(name) || (await this.#store.get(WORKSPACES + name))) return name;
    const remedy = `The workspaces are ${(await this.list()).join(", ")}.`;
    const problem = `There is no workspace "${name}".`;
    throw new HoldfastError("WORKSPACE_NOT_FOUND", problem, { field: "workspace", remedy });
  }

  /** For one that is about to own something: it then outlives its mention in the config. */
  async keep(name: string): Promise<void> {
    if (name === DEFAULT_WORKSPACE || (await this.#store.get(WORKSPACES + name))) return;
    await this.create(name);
  }

  async createKey(
    options: InWorkspace & { label?: string | undefined } = {},
  ): Promise<NewWorkspaceKey> {
    const { label = "" } = options;
    if (label !== "" && !isName(label)) throw invalidInput("label", "label must be a short line.");
    const workspace = await this.resolve(options);
    await this.keep(workspace);
    const key = KEY_PREFIX + randomBytes(32).toString("hex");
    const id = `key_${randomBytes(6).toString("hex")}`;
    const createdAt = new Date(await this.#store.now()).toISOString();
    const stored: WorkspaceKey = { id, workspace, label: label.trim(), createdAt };
    await this.#store.commit([], [put(recordKeyOf(key), stored)]);
    return { ...stored, key };
  }

  async listKeys(options: InWorkspace = {}): Promise<WorkspaceKey[]> {
    const only = options.workspace === undefined ? undefined : await this.resolve(options);
    const all = await valuesUnder<WorkspaceKey>(this.#store, API_KEYS);
    return all
      .filter(({ workspace }) => only === undefined || workspace === only)
      .sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
  }

  async revokeKey(id: string): Promise<WorkspaceKey> {
    for await (const record of scan(this.#store, { prefix: API_KEYS })) {
      const found = valueOf<WorkspaceKey>(record);
      if (found?.id !== id.trim()) continue;
      await this.#store.commit([], [{ type: "delete", key: record.key }]);
      return found;
    }
    // It may be a key itself, given by mistake, so it is not repeated.
    const remedy = 'Give the id that the list of keys shows, which starts with "key_".';
    throw new HoldfastError("KEY_NOT_FOUND", "No API key has that id.", { remedy });
  }

  async authenticate(key: string): Promise<string | undefined> {
    if (!key.startsWith(KEY_PREFIX)) return undefined;
    return valueOf<WorkspaceKey>(await this.#store.get(recordKeyOf(key)))?.workspace;
  }

  #implied(): string[] {
    const yards = [...this.#settings().yards.values()];
    return [DEFAULT_WORKSPACE, ...yards.map(({ workspace }) => workspace)];
  }
}

function checkedName(given: unknown): string {
  const name = typeof given === "string" ? given.trim().toLowerCase() : "";
  if (VALID_NAME.test(name)) return name;
  const remedy = 'Use up to 64 letters, digits, "-" and "_".';
  throw invalidInput("workspace", `${quoted(name)} cannot be a workspace's name.`, remedy);
}
