import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const inUse = new Set<string>();

/** For the workspace and plugins' files. It also goes if the process ends with the host open. */
export function makeDataDir(): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "holdfast-test-")));
  if (inUse.size === 0) process.on("exit", removeAll);
  inUse.add(dir);
  return dir;
}

export function removeDataDir(dir: string): void {
  inUse.delete(dir);
  if (inUse.size === 0) process.off("exit", removeAll);
  rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
}

function removeAll(): void {
  for (const dir of inUse) removeDataDir(dir);
}
