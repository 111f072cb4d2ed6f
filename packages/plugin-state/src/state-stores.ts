import type { PluginScope, SyncStore } from "@holdfast/registry-core";
import type { BlobServices } from "./blobs/blob-namespace.js";
import { blobStore } from "./blobs/store.js";
import { invalid, type Owner, stateError, type StoreKind } from "./errors.js";
import { InFlight } from "./in-flight.js";
import { keyedStore, syncKeyedStore } from "./keyed/stores.js";
import { Layout } from "./ledger/layout.js";
import type { Namespace } from "./ledger/namespace.js";
import type { StateStores } from "./plugin.js";
import {
  assertSamePolicy,
  blobPolicy,
  checkNamespace,
  keyedPolicy,
  type Policy,
} from "./policy.js";
import type { Runner } from "./runner.js";

/** What the generations of one registry share. */
export interface Backend {
  readonly runner: Runner;
  readonly sync: SyncStore | undefined;
  /** Throws if the host has no files port. */
  blobs(): BlobServices;
}

/** `api.runtime.state` for one generation. Opening a store reads and writes nothing. */
export function stateStores(scope: PluginScope, backend: Backend): StateStores {
  const pluginId = scope.plugin.id;
  const assertUsable = scope.method(() => {});
  // Kept by generation, so that a reload may change the limits.
  const policies = new Map<string, Policy>();
  let inFlight: InFlight | undefined;

  function ownerOf(kind: StoreKind, options: { namespace: string }): Required<Owner> {
    assertUsable();
    return { pluginId, kind, namespace: checkNamespace({ pluginId, kind }, options?.namespace) };
  }

  function open(owner: Required<Owner>, policy: Policy): Namespace {
    const layout = new Layout(owner);
    assertSamePolicy(owner, policies.get(layout.prefix) ?? policy, policy);
    policies.set(layout.prefix, policy);
    return { owner, layout, policy, assertUsable };
  }

  return {
    openKeyedStore(options) {
      const owner = ownerOf("keyed", options);
      const namespace = open(owner, keyedPolicy(owner, options));
      return keyedStore(namespace, backend.runner, (inFlight ??= new InFlight(scope)));
    },
    openSyncKeyedStore(options) {
      const owner = ownerOf("keyed", options);
      const policy = keyedPolicy(owner, options);
      const remedy = "Use openKeyedStore, and await its methods.";
      if (policy.retention === "retained") {
        throw invalid(owner, "retention", 'cannot be "retained" in a synchronous store', remedy);
      }
      if (!backend.sync) {
        const problem =
          "openSyncKeyedStore needs the embedded database, which a host on PostgreSQL lacks";
        throw stateError(owner, "SQLITE_UNAVAILABLE", problem, { remedy });
      }
      return syncKeyedStore(open(owner, policy), backend.sync);
    },
    openBlobStore(options) {
      const owner = ownerOf("blob", options);
      const namespace = open(owner, blobPolicy(owner, options));
      return blobStore(namespace, backend.blobs(), (inFlight ??= new InFlight(scope)));
    },
  };
}
