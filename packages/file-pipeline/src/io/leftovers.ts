import { createHash, randomUUID } from "node:crypto";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { mayBeAlive, type ProcessMark, thisProcess } from "@holdfast/registry-core";

const NAME = /^([0-9a-f]{12})-(\d+)-[0-9a-f-]{36}$/;
/** Whether a process on another machine lives cannot be asked, and no request lasts this long. */
const ABANDONED_MS = 24 * 60 * 60 * 1000;
/** Some file systems round times down by this much. */
const TIME_SLACK_MS = 2000;

function machineTag({ machine }: ProcessMark): string {
  return createHash("sha256").update(machine).digest("hex").slice(0, 12);
}

/** Says which process made the file, since several may share a directory. */
export function tempName(maker: ProcessMark): string {
  return `${machineTag(maker)}-${maker.pid}-${randomUUID()}`;
}

/** Removes the temporary files of processes that have died. */
export async function clearLeftovers(dir: string): Promise<void> {
  const self = thisProcess();
  for (const name of await readdir(dir).catch(() => [])) {
    const [, machine, pid] = NAME.exec(name) ?? [];
    const path = join(dir, name);
    const found = machine ? await stat(path).catch(() => undefined) : undefined;
    if (!found) continue;

    const ageMs = Date.now() - found.mtimeMs;
    const isLeft =
      machine === machineTag(self) ? hasDied(Number(pid), ageMs) : ageMs > ABANDONED_MS;
    if (isLeft) await rm(path, { force: true });
  }

  function hasDied(pid: number, ageMs: number): boolean {
    // A restarted container gives its process the same id again.
    if (pid === self.pid) return ageMs > process.uptime() * 1000 + TIME_SLACK_MS;
    return !mayBeAlive({ machine: self.machine, pid });
  }
}
