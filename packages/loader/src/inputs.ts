import { type Dirent, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const SOURCE_FILE = /\.([cm]?[jt]sx?|json)$/i;
const MAX_TREE_PATHS = 2000;

/** The files and directories that one load depended on, as they were when it read them. */
export class Inputs {
  readonly #stamps = new Map<string, string>();
  /** Told of each new path, since running code may `require` files long after the load. */
  onAdd: (() => void) | undefined;

  /** Call it before reading, so that a change made meanwhile is noticed. */
  add(path: string): void {
    if (this.#stamps.has(path)) return;
    this.#stamps.set(path, stampOf(path));
    this.onAdd?.();
  }

  /** Adds every source file and directory, for a load whose cure may be a file it never read. */
  addTree(rootDir: string): void {
    const dirs = [rootDir];
    for (const dir of dirs) {
      this.add(dir);
      for (const child of sourcesIn(dir)) {
        if (this.#stamps.size + dirs.length > MAX_TREE_PATHS) return;
        if (child.isDirectory()) dirs.push(join(dir, child.name));
        else this.add(join(dir, child.name));
      }
    }
  }

  has(path: string): boolean {
    return this.#stamps.has(path);
  }

  paths(): string[] {
    return [...this.#stamps.keys()];
  }

  stamps(): [path: string, stamp: string][] {
    return [...this.#stamps];
  }

  changed(): boolean {
    return [...this.#stamps].some(([path, stamp]) => stampOf(path) !== stamp);
  }
}

function stampOf(path: string): string {
  try {
    const stats = statSync(path);
    if (!stats.isDirectory()) return `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    return JSON.stringify(sourcesIn(path).map(({ name }) => name));
  } catch {
    return "absent";
  }
}

function sourcesIn(dir: string): Dirent[] {
  try {
    return readdirSync(dir, { withFileTypes: true }).filter((child) => {
      if (child.name.startsWith(".") || child.name === "node_modules") return false;
      return child.isDirectory() || SOURCE_FILE.test(child.name);
    });
  } catch {
    return [];
  }
}
