import { readStoreKey, rotateSecretKey, storeConfigOf } from "@holdfast/host";
import { HoldfastError } from "@holdfast/registry-core";
import { countOf, print, printJson, withProgress } from "../output.js";
import { runningHosts } from "../running-host.js";
import { type CommonOptions, settingsOf } from "../settings.js";

export interface RotateOptions extends CommonOptions {
  forgetUnreadable?: boolean | undefined;
}

export async function rotate({ forgetUnreadable, ...options }: RotateOptions): Promise<void> {
  const settings = settingsOf(options);
  const { dataDir, variables } = settings;
  const isShared = storeConfigOf({}, await readStoreKey(settings)) !== undefined;
  if (!isShared && variables.HOLDFAST_SECRET_KEY?.trim()) await assertNoHostRuns(dataDir);
  const rotating = rotateSecretKey({ ...settings, forgetUnreadable });
  const rotation = await withProgress("Encrypting the secrets anew", rotating);
  if (options.json) return printJson({ ok: true, ...rotation });

  const { reencrypted, forgotten, keyFile } = rotation;
  const place = isShared ? "the database" : dataDir;
  if (reencrypted + forgotten.length === 0) print(`No secret is stored in ${place}.`);
  else print(`Encrypted ${countOf(reencrypted, "set")} of secrets under the new key.`);
  if (forgotten.length > 0) print(`Enter the secrets of these again: ${forgotten.join(", ")}.`);
  if (keyFile) print(`The key is in ${keyFile}. Back it up; older backups need the old key.`);
  else if (isShared) print("Now restart each replica with the new key as its HOLDFAST_SECRET_KEY.");
  else print("Now set HOLDFAST_SECRET_KEY to the new key, and start the host.");
}

async function assertNoHostRuns(dataDir: string): Promise<void> {
  const [host] = await runningHosts(dataDir);
  if (!host) return;
  const problem = `The host at ${host.url} would keep the old HOLDFAST_SECRET_KEY, so the key was not changed.`;
  throw new HoldfastError("HOST_RUNNING", problem, { remedy: "Stop it first." });
}
