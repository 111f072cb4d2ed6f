import { claimKey } from "@holdfast/instance-services";
import type { Log, Store } from "@holdfast/registry-core";
import { storeReplicas, type StoreReplicas } from "@holdfast/store";
import type { GatewayConfig } from "./config.js";
import { dataPaths } from "./data-dir.js";
import type { HostOptions } from "./options.js";
import { answerForCredentials, assertSameToken, needsSharedKey } from "./replica-credentials.js";
import { sharedKeySourceOf } from "./secret-key.js";

/** A serving host's place among the others on its PostgreSQL store. */
export interface Membership {
  readonly replicas: StoreReplicas;
  /** Rejects if this host's token or key is not the others'. */
  join(): Promise<void>;
}

export function membershipOf(
  { dataDir, variables }: HostOptions,
  auth: NonNullable<GatewayConfig["auth"]>,
  store: Store,
  log: Log,
): Membership {
  const paths = dataPaths(dataDir);
  const key = sharedKeySourceOf(paths, variables);
  const replicas = storeReplicas({ store, log });
  answerForCredentials(replicas, auth, key);
  return {
    replicas,
    async join() {
      if ((await key.read()).length === 0) throw needsSharedKey(paths);
      await replicas.start();
      await assertSameToken(replicas, auth);
      await claimKey(store, key);
      log("info", `This host is the replica ${replicas.id}.`);
    },
  };
}
