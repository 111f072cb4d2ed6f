import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { stopUnconfirmed } from "../../shell/process-cleanup.js";
import { MARK_VARIABLE } from "../../shell/stop-script.js";
import type { SandboxProcessCleanup } from "../../types/backend.js";

const STOP_TIMEOUT_MS = 10_000;
const POLL_MS = 5;

interface Process {
  pid: number;
  parent: number;
  /** Differs from that of a later process with the same number. */
  identity: string;
  isBubblewrap: boolean;
}

/** They do nothing but name a command, or its runtime, among bubblewrap's arguments. */
export function markArguments(mark: string): string[] {
  return ["--unsetenv", `MARK_${mark.replaceAll("-", "")}`];
}

export function prepareProcessCleanup(env: Record<string, string>): SandboxProcessCleanup {
  const mark = randomUUID();
  return {
    env: { ...env, [MARK_VARIABLE]: mark },
    terminate: () => endMarked(mark),
    interrupt: async () => interruptMarked(mark),
  };
}

/**
 * A command has two bubblewrap processes. The inner one is process 1 of the command's namespace:
 * the kernel lets it finish dying only when everything else in there is gone.
 */
export async function endMarked(mark: string): Promise<void> {
  const deadline = performance.now() + STOP_TIMEOUT_MS;
  let processes = liveProcesses();
  // A dying process has lost its arguments. It may have had the mark, so it is waited for.
  const awaited = new Set(processes.filter(hasNoArguments).map(({ identity }) => identity));
  for (;;) {
    const marked = processes.filter((found) => hasMark(found, mark));
    for (const { pid, identity } of marked) {
      awaited.add(identity);
      send(pid, "SIGKILL");
    }
    const dying = processes.filter((found) => awaited.has(found.identity) && hasNoArguments(found));
    const survivor = marked[0] ?? dying[0];
    if (!survivor) return;
    if (performance.now() > deadline) throw stopUnconfirmed(`process ${survivor.pid} lives on`);
    await sleep(POLL_MS);
    processes = liveProcesses();
  }
}

function interruptMarked(mark: string): boolean {
  const processes = liveProcesses();
  const tree = new Set(processes.filter((found) => hasMark(found, mark)));
  for (const { pid } of tree) {
    for (const child of processes) if (child.parent === pid) tree.add(child);
  }
  const inside = [...tree].filter((found) => !found.isBubblewrap);
  return inside.filter(({ pid }) => send(pid, "SIGINT")).length > 0;
}

function hasMark({ pid, isBubblewrap }: Process, mark: string): boolean {
  return isBubblewrap && readProc(pid, "cmdline").includes(`${markArguments(mark).join("\0")}\0`);
}

function hasNoArguments({ pid, isBubblewrap }: Process): boolean {
  return isBubblewrap && readProc(pid, "cmdline") === "";
}

function liveProcesses(): Process[] {
  return readdirSync("/proc")
    .map(Number)
    .filter(Number.isInteger)
    .flatMap((pid) => {
      const [, name, rest = ""] = /^\d+ \((.*)\) (.*)$/s.exec(readProc(pid, "stat")) ?? [];
      const fields = rest.split(" ");
      const [state, parent] = fields;
      if (!state || state === "Z" || state === "X") return [];
      const identity = `${pid}:${fields[19]}`;
      return [{ pid, parent: Number(parent), identity, isBubblewrap: name === "bwrap" }];
    });
}

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch (error) {
    // The process has ended, or is another user's.
    const { code = "" } = error as NodeJS.ErrnoException;
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(code)) return "";
    throw error;
  }
}

function send(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
