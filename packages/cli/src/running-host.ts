import { once } from "node:events";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";

const CONNECT_LIMIT_MS = 2000;

/** How `serve` tells the other commands where it listens. Each host has a file of its own. */
interface RunningHost {
  url: string;
  pid: number;
}

function recordsIn(dataDir: string): string {
  return join(dataDir, "running");
}

/** Gives the function that takes the record away again. */
export async function announce(dataDir: string, url: string): Promise<() => Promise<void>> {
  await mkdir(recordsIn(dataDir), { recursive: true, mode: 0o700 });
  for (const [file, earlier] of await readRecords(dataDir)) {
    if (earlier.url === url || !processExists(earlier.pid)) await rm(file, { force: true });
  }

  const file = join(recordsIn(dataDir), `${process.pid}.json`);
  const record: RunningHost = { url, pid: process.pid };
  await writeFile(file, JSON.stringify(record), { mode: 0o600 });
  return () => rm(file, { force: true });
}

/** A killed host leaves its record behind, and its process id may pass to another program. */
export async function runningHosts(dataDir: string): Promise<RunningHost[]> {
  const hosts: RunningHost[] = [];
  for (const record of (await readRecords(dataDir)).values()) {
    if (processExists(record.pid) && (await listens(record.url))) hosts.push(record);
  }
  return hosts;
}

async function readRecords(dataDir: string): Promise<Map<string, RunningHost>> {
  const records = new Map<string, RunningHost>();
  for (const name of await readdir(recordsIn(dataDir)).catch(() => [])) {
    const file = join(recordsIn(dataDir), name);
    try {
      const { url, pid } = JSON.parse(await readFile(file, "utf8")) as RunningHost;
      records.set(file, { url: new URL(url).origin, pid });
    } catch {
      // Its host is writing or removing it.
    }
  }
  return records;
}

export function processExists(pid: number): boolean {
  try {
    // Signal 0 only asks.
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

async function listens(url: string): Promise<boolean> {
  const { hostname, port } = new URL(url);
  const socket = connect(Number(port || 80), hostname.replace(/^\[|\]$/g, ""));
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_LIMIT_MS) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
