import { assertKeyFits } from "@holdfast/instance-services";
import {
  type HostConfig,
  messageOf,
  type Registry,
  type Store,
  storePort,
} from "@holdfast/registry-core";
import { storeReplicas } from "@holdfast/store";
import { type GatewayConfig, gatewayConfigOf } from "./config.js";
import { readValidConfig } from "./contracts.js";
import { dataPaths, storedToken } from "./data-dir.js";
import type { HostOptions } from "./options.js";
import { assertSameToken, needsSharedKey, needsSharedToken } from "./replica-credentials.js";
import { sharedKeySourceOf } from "./secret-key.js";
import { openStorage, s3ConfigOf, tryBucket } from "./storage.js";
import { describeStore, storeConfigOf } from "./store-config.js";

export interface StoreCheckup {
  name: "store" | "replicas" | "bucket";
  status: "ok" | "error";
  detail: string;
}

/** A private host's store and bucket, and what would keep it from serving as a replica. */
export async function checkUpOnStore(
  options: HostOptions,
  { registry }: { registry: Registry },
): Promise<StoreCheckup[]> {
  const { config } = await readValidConfig(options);
  const settings = storeConfigOf(options, config);
  const place = settings
    ? describeStore(settings)
    : `SQLite in ${dataPaths(options.dataDir).store}`;
  const opens: StoreCheckup = { name: "store", status: "ok", detail: place };
  const bucket = await checkBucket(options, config);
  if (!settings) return [opens, ...bucket];

  const store = registry.port(storePort);
  const serving = await storeReplicas({ store }).others();
  const detail = serving.length > 0 ? `${serving.length} serving: ${serving.join(", ")}` : "none";
  const findings: StoreCheckup[] = [opens, { name: "replicas", status: "ok", detail }];
  const note = (error: unknown): void =>
    void findings.push({ name: "replicas", status: "error", detail: messageOf(error) });
  await checkToken(options, gatewayConfigOf(config), store).catch(note);
  await checkKey(options, store).catch(note);
  return [...findings, ...bucket];
}

async function checkBucket({ dataDir }: HostOptions, config: HostConfig): Promise<StoreCheckup[]> {
  const s3 = s3ConfigOf(config);
  if (!s3) return [];
  try {
    await tryBucket(await openStorage(config, dataPaths(dataDir)));
    return [{ name: "bucket", status: "ok", detail: `${s3.bucket} can be read` }];
  } catch (error) {
    return [{ name: "bucket", status: "error", detail: messageOf(error) }];
  }
}

async function checkToken(
  options: HostOptions,
  { auth }: GatewayConfig,
  store: Store,
): Promise<void> {
  const token = options.token ?? auth?.token ?? (await storedToken(dataPaths(options.dataDir)));
  if (token === undefined) throw needsSharedToken();
  // Only a member can ask, so it joins for this one question.
  await using replicas = storeReplicas({ store });
  await replicas.start();
  await assertSameToken(replicas, { ...auth, token });
}

async function checkKey({ dataDir, variables }: HostOptions, store: Store): Promise<void> {
  const paths = dataPaths(dataDir);
  const key = sharedKeySourceOf(paths, variables);
  if ((await key.read()).length === 0) throw needsSharedKey(paths);
  await assertKeyFits(store, key);
}
