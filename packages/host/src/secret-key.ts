import { randomUUID } from "node:crypto";
import { link, open, readFile, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { checkedSecretKey, generateSecretKey, type KeySource } from "@holdfast/instance-services";
import { HoldfastError, messageOf } from "@holdfast/registry-core";
import type { DataPaths } from "./data-dir.js";
import { KEY_VARIABLE, NEW_KEY_VARIABLE, type Variables } from "./variables.js";

/** A blank variable counts as unset, and any other that is no key is an error. */
export function keyInVariable(variables: Variables | undefined, name: string): string | undefined {
  const text = variables?.[name]?.trim();
  return text ? checkedSecretKey(text, name) : undefined;
}

/** The variables that child processes may have. */
export function withoutKeys(variables: Variables): Variables {
  const { [KEY_VARIABLE]: key, [NEW_KEY_VARIABLE]: newKey, ...others } = variables;
  return key === undefined && newKey === undefined ? variables : others;
}

/** The variable if it is set, and otherwise the file, which is made for the first secret. */
export function keySourceOf(
  paths: DataPaths,
  variables: Variables | undefined,
  onRead?: (key: string) => void,
): KeySource {
  const given = keyInVariable(variables, KEY_VARIABLE);
  if (given) return { name: KEY_VARIABLE, read: async () => [given] };
  return {
    name: paths.secretKey,
    async read() {
      // In this order, so that a rotation which renames the one to the other hides neither.
      const next = await readKeyFile(paths.nextSecretKey);
      const current = await readKeyFile(paths.secretKey);
      const keys = [current, next].filter((key) => key !== undefined);
      for (const key of keys) onRead?.(key);
      return keys;
    },
    create: () => createKeyFile(paths.secretKey, generateSecretKey()),
  };
}

/** For a store that replicas share: no key is made, and the one of a coming rotation fits too. */
export function sharedKeySourceOf(
  paths: DataPaths,
  variables: Variables | undefined,
  onRead?: (key: string) => void,
): KeySource {
  const own = keySourceOf(paths, variables, onRead);
  const coming = keyInVariable(variables, NEW_KEY_VARIABLE);
  return {
    name: own.name,
    async read() {
      const keys = await own.read();
      if (!coming || keys.length === 0) return keys;
      onRead?.(coming);
      return [...keys, coming];
    },
  };
}

export async function readKeyFile(file: string): Promise<string | undefined> {
  try {
    return (await readFile(file, "utf8")).trim();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    const problem = `The key file ${file} cannot be read (${messageOf(cause)}).`;
    const remedy = "Run Holdfast as the user who owns it.";
    throw new HoldfastError("SECRET_KEY_INVALID", problem, { remedy, cause });
  }
}

/** The file appears whole and durable. If there is one already, that one stays. */
export async function createKeyFile(file: string, key: string): Promise<void> {
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    await writeFile(draft, `${key}\n`, { mode: 0o600, flush: true });
    await link(draft, file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    await rm(draft, { force: true });
  }
  await flushDirectoryOf(file);
}

export async function flushDirectoryOf(file: string): Promise<void> {
  // Windows cannot open a directory.
  if (process.platform === "win32") return;
  const directory = await open(dirname(file));
  await directory.sync().finally(() => directory.close());
}
