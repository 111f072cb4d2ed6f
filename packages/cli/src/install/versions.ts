// `plugins/<id>` is a link to `plugins/.versions/<pid>-<random>/package`. A version never moves,
// so a generation keeps its files while the link goes to the next one.
import {
  mkdir,
  mkdtemp,
  readdir,
  readFile,
  readlink,
  realpath,
  rename,
  rm,
  rmdir,
  symlink,
  writeFile,
} from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { dataPaths } from "@holdfast/host";
import { HoldfastError } from "@holdfast/registry-core";
import { processExists } from "../running-host.js";

const VERSIONS = ".versions";
const RECORD = "install.json";

export interface Draft {
  readonly dir: string;
  readonly packageDir: string;
  /** For what is needed only while installing. */
  readonly workDir: string;
}

export interface InstallRecord {
  id: string;
  version: string | undefined;
  /** The spec, without credentials. */
  source: string;
}

export interface Version extends InstallRecord {
  dir: string;
}

export class Versions {
  readonly #root: string;
  #firstCreated: string | undefined;

  constructor(dataDir: string) {
    this.#root = dataPaths(dataDir).plugins;
  }

  async draft(): Promise<Draft> {
    const versions = join(this.#root, VERSIONS);
    this.#firstCreated = await mkdir(versions, { recursive: true, mode: 0o700 });
    const dir = await realpath(await mkdtemp(join(versions, `${process.pid}-`)));
    await mkdir(join(dir, "work"));
    return { dir, packageDir: join(dir, "package"), workDir: join(dir, "work") };
  }

  /** Takes away the draft, and the folders that were made for it alone. */
  async discard({ dir }: Draft): Promise<void> {
    await remove(dir);
    const top = this.#firstCreated;
    for (let empty = join(this.#root, VERSIONS); top && empty.startsWith(top);) {
      await rmdir(empty).catch(() => {});
      empty = dirname(empty);
    }
  }

  async finish({ dir, workDir }: Draft, record: InstallRecord): Promise<Version> {
    await remove(workDir);
    await writeFile(join(dir, RECORD), JSON.stringify(record));
    return { ...record, dir };
  }

  async current(id: string): Promise<Version | undefined> {
    const link = this.#linkOf(id);
    const target = await readlink(link).catch(({ code }: NodeJS.ErrnoException) => {
      if (code === "ENOENT") return undefined;
      const problem = `${link} was not put there by \`holdfast plugins install\`.`;
      throw new HoldfastError("INVALID_REQUEST", problem, { remedy: "Move it away first." });
    });
    return target ? readVersion(join(this.#root, VERSIONS, basename(dirname(target)))) : undefined;
  }

  /** The one step that changes what a host finds. */
  async activate({ id, dir }: Version): Promise<void> {
    const next = join(dir, "link");
    await symlink(relative(this.#root, join(this.#root, VERSIONS, basename(dir), "package")), next);
    await rename(next, this.#linkOf(id));
  }

  async deactivate(id: string): Promise<void> {
    await rm(this.#linkOf(id));
  }

  /** Removes what killed installs left, and unlinked versions. Gives those that `isNeeded` kept. */
  async sweep(isNeeded: (version: Version) => boolean): Promise<Version[]> {
    const kept: Version[] = [];
    for (const name of await readdir(join(this.#root, VERSIONS)).catch(() => [])) {
      const installer = Number.parseInt(name, 10);
      if (installer !== process.pid && processExists(installer)) continue;
      const dir = join(this.#root, VERSIONS, name);
      const version = await readVersion(dir);
      const current = version && (await this.current(version.id).catch(() => undefined));
      if (current?.dir === dir) continue;
      if (version && isNeeded(version)) kept.push(version);
      else await remove(dir);
    }
    return kept;
  }

  /** An id is any text, and the host passes over names that start with a dot. */
  #linkOf(id: string): string {
    return join(this.#root, encodeURIComponent(id).replace(/^\./, "%2E"));
  }
}

async function readVersion(dir: string): Promise<Version | undefined> {
  try {
    return { ...(JSON.parse(await readFile(join(dir, RECORD), "utf8")) as InstallRecord), dir };
  } catch {
    return undefined;
  }
}

function remove(dir: string): Promise<void> {
  return rm(dir, { recursive: true, force: true, maxRetries: 5 });
}
