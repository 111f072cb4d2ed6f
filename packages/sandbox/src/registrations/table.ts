import { type Generation, HoldfastError, type Selection } from "@holdfast/registry-core";
import type { SandboxBackendFactory } from "../types/backend.js";
import type { SandboxBackendLookups, SandboxList } from "../types/service.js";
import type { Backend, BuiltIn } from "./built-ins.js";

interface Registration {
  readonly id: string;
  readonly backend: Backend;
  readonly generation: Generation;
  ended: boolean;
}

export interface BackendChoice extends Selection {
  /** Throws if there is no such backend. */
  load(): Promise<Backend>;
}

/**
 * A host's backends. It is no slot, because a backend may be registered and disposed of at any
 * time in its generation's life.
 */
export class BackendTable {
  readonly #builtIns: ReadonlyMap<string, BuiltIn>;
  /** Newest first. */
  #registrations: Registration[] = [];

  constructor(builtIns: ReadonlyMap<string, BuiltIn>) {
    this.#builtIns = builtIns;
  }

  /** Gives the disposer. */
  add(id: string, backend: Backend, generation: Generation): () => void {
    const registration = { id, backend, generation, ended: false };
    const kept = this.#registrations.filter((other) => other.id !== id || !other.ended);
    this.#registrations = [registration, ...kept];
    return () => void (registration.ended = true);
  }

  forget(generation: Generation): void {
    this.#registrations = this.#registrations.filter((it) => it.generation !== generation);
  }

  /** For `registry.run`. */
  select(id: string): BackendChoice {
    const serving = this.#registrations.filter((it) => it.id === id && isServing(it));
    const chosen = serving.find(({ ended }) => !ended);
    // A service that is stopped in a handover disposes of its backend. Naming its generation
    // parks the call until the next generation has registered it again.
    const passedOver = chosen ? serving.slice(0, serving.indexOf(chosen) + 1) : serving;
    return {
      generations: [...new Set(passedOver.map(({ generation }) => generation))],
      load: async () => chosen?.backend ?? (this.#builtIns.get(id) ?? this.#unknown(id)).load(),
    };
  }

  describe(): SandboxList["backends"] {
    const owners = new Map<string, string | undefined>();
    for (const id of this.#builtIns.keys()) owners.set(id, undefined);
    for (const it of this.#registrations.toReversed()) {
      if (!it.ended && isServing(it)) owners.set(it.id, it.generation.plugin.id);
    }
    return [...owners].map(([id, pluginId]) => ({ id, ...(pluginId && { pluginId }) }));
  }

  /** `asker` sees its own registrations before they serve, and none of its other generations'. */
  lookups(asker?: Generation): SandboxBackendLookups {
    const isVisible = (it: Registration): boolean =>
      it.generation.plugin.id === asker?.plugin.id ? it.generation === asker : isServing(it);
    const find = (given: string): Backend | undefined => {
      const id = backendIdOf(given);
      const found = this.#registrations.find((it) => it.id === id && !it.ended && isVisible(it));
      return found?.backend ?? this.#builtIns.get(id)?.standIn;
    };
    const factoryOf = (id: string): SandboxBackendFactory | null =>
      (find(id)?.factory as SandboxBackendFactory | undefined) ?? null;
    return {
      getSandboxBackendFactory: factoryOf,
      requireSandboxBackendFactory: (id) => factoryOf(id) ?? this.#unknown(id),
      getSandboxBackendManager: (id) => find(id)?.manager ?? null,
      getSandboxBackendWorkdirResolver: (id) => find(id)?.resolveWorkdir ?? null,
    };
  }

  #unknown(id: string): never {
    const known = this.describe().map((backend) => backend.id);
    throw new HoldfastError("SANDBOX_BACKEND_UNKNOWN", `There is no sandbox backend "${id}".`, {
      field: "backend",
      remedy: `Use one of ${known.join(", ")}, or enable the plugin that registers it.`,
    });
  }
}

export function backendIdOf(given: unknown): string {
  const id = typeof given === "string" ? given.trim().toLowerCase() : "";
  if (id !== "") return id;
  throw new HoldfastError("INVALID_REGISTRATION", "A sandbox backend's id must not be blank.", {
    field: "id",
  });
}

function isServing({ generation }: Registration): boolean {
  return generation.published && generation.state === "active";
}
