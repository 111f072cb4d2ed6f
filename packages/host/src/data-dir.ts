import { randomBytes } from "node:crypto";
import { access, constants, mkdir, readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { HoldfastError, messageOf } from "@holdfast/registry-core";

/** Where a host keeps each thing in its data directory. */
export interface DataPaths {
  readonly root: string;
  readonly store: string;
  readonly files: string;
  readonly media: string;
  /** The previews' forks that are files. */
  readonly forks: string;
  /** What `holdfast plugins install` has installed. */
  readonly plugins: string;
  readonly token: string;
  /** The deployment key, unless that comes from the environment. */
  readonly secretKey: string;
  /** The new key, during a rotation and after one that was cut off. */
  readonly nextSecretKey: string;
  /** The `stateDir` of services. */
  readonly state: string;
  readonly workspace: string;
}

export function dataPaths(dataDir: string): DataPaths {
  const root = resolve(dataDir);
  return {
    root,
    store: join(root, "store.sqlite"),
    files: join(root, "files"),
    media: join(root, "media"),
    forks: join(root, "forks"),
    plugins: join(root, "plugins"),
    token: join(root, "token"),
    secretKey: join(root, "secret.key"),
    nextSecretKey: join(root, "secret.key.next"),
    state: join(root, "state"),
    workspace: join(root, "workspace"),
  };
}

export async function prepareDataDir(paths: DataPaths): Promise<void> {
  try {
    for (const dir of [paths.root, paths.state, paths.workspace]) {
      await mkdir(dir, { recursive: true, mode: 0o700 });
      await access(dir, constants.W_OK);
    }
  } catch (cause) {
    const problem = `The data directory ${paths.root} is not writable (${messageOf(cause)}).`;
    const remedy = "Change its permissions, or choose another with --data.";
    throw new HoldfastError("DATA_DIR_UNWRITABLE", problem, { remedy, cause });
  }
}

/** The token that a host generated in this data directory, if any. */
export async function storedToken(paths: DataPaths): Promise<string | undefined> {
  try {
    return (await readFile(paths.token, "utf8")).trim() || undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

export async function storedOrNewToken(paths: DataPaths): Promise<string> {
  const stored = await storedToken(paths);
  if (stored) return stored;
  const token = randomBytes(32).toString("hex");
  await writeFile(paths.token, `${token}\n`, { mode: 0o600 });
  return token;
}
