import { mkdtempSync, writeFileSync } from "node:fs";
import { lstat, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { mayBeAlive, type ProcessMark, thisProcess } from "@holdfast/registry-core";

const NAME = /^holdfast-(ssh|env)-\w{6}$/;
const OWNER_FILE = ".owner";

/** A temporary directory for secrets. It names its process, in case that is killed. */
export function makePrivateDir(parent: string, kind: "ssh" | "env"): string {
  const dir = mkdtempSync(join(parent, `holdfast-${kind}-`));
  writeFileSync(join(dir, OWNER_FILE), JSON.stringify(thisProcess()), { mode: 0o600 });
  return dir;
}

/** Removes this account's directories whose process has died on this machine. */
export async function clearPrivateDirs(parent: string): Promise<void> {
  for (const name of await readdir(parent).catch(() => [])) {
    const dir = join(parent, name);
    if (!NAME.test(name) || !(await isLeft(dir).catch(() => false))) continue;
    await rm(dir, { recursive: true, force: true });
  }
}

async function isLeft(dir: string): Promise<boolean> {
  const found = await lstat(dir);
  if (!found.isDirectory() || found.uid !== process.getuid?.()) return false;
  return !mayBeAlive(JSON.parse(await readFile(join(dir, OWNER_FILE), "utf8")) as ProcessMark);
}
