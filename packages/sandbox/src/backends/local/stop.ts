import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { stopUnconfirmed } from "../../shell/process-cleanup.js";
import { MARK_VARIABLE } from "../../shell/stop-script.js";
import type { SandboxProcessCleanup } from "../../types/backend.js";

const STOP_TIMEOUT_MS = 10_000;
const POLL_MS = 5;
const PF_EXITING = 4;

interface Process {
  pid: number;
  parent: number;
  /** Differs from that of a later process with the same number. */
  identity: string;
  isBubblewrap: boolean;
  isExiting: boolean;
  /** Read only where it may hold a mark. */
  args: string | undefined;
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
  const awaited = new Set<string>();
  for (;;) {
    const processes = liveProcesses();
    const marked = processes.filter((found) => hasMark(found, mark));
    for (const { pid, identity } of marked) {
      awaited.add(identity);
      for (const child of processes) if (child.parent === pid) awaited.add(child.identity);
      send(pid, "SIGKILL");
    }
    const pending = processes.find((found) => awaited.has(found.identity) || isStarting(found));
    if (!pending) return;
    if (performance.now() > deadline) throw stopUnconfirmed(`process ${pending.pid} lives on`);
    await sleep(POLL_MS);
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

function hasMark({ args }: Process, mark: string): boolean {
  return args?.includes(`${markArguments(mark).join("\0")}\0`) === true;
}

/** For a moment after `spawn`, a child of ours shows no arguments, and so no mark. */
function isStarting({ parent, args, isExiting }: Process): boolean {
  return parent === process.pid && args === "" && !isExiting;
}

function liveProcesses(): Process[] {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.map(describe).filter((found) => found !== undefined);
}

function describe(pid: number): Process | undefined {
  const [, name, rest = ""] = /^\d+ \((.*)\) (.*)$/s.exec(readProc(pid, "stat")) ?? [];
  const { 0: state, 1: parentId, 6: flags, 19: startTime } = rest.split(" ");
  if (!state || state === "Z" || state === "X") return undefined;
  const parent = Number(parentId);
  const isBubblewrap = name === "bwrap";
  return {
    pid,
    parent,
    identity: `${pid}:${startTime}`,
    isBubblewrap,
    isExiting: (Number(flags) & PF_EXITING) !== 0,
    args: isBubblewrap || parent === process.pid ? readProc(pid, "cmdline") : undefined,
  };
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
