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

/** They do nothing but name the command in bubblewrap's arguments. */
export function markArguments(mark: string): string[] {
  return ["--unsetenv", `HOLDFAST_${mark.replaceAll("-", "")}`];
}

/**
 * A command has two bubblewrap processes. The inner one is process 1 of the command's namespace:
 * the kernel lets it finish dying only when everything else in there is gone.
 */
export function prepareProcessCleanup(env: Record<string, string>): SandboxProcessCleanup {
  const mark = randomUUID();
  const isMarked = ({ pid, isBubblewrap }: Process): boolean =>
    isBubblewrap && readProc(pid, "cmdline").includes(markArguments(mark).join("\0"));

  return {
    env: { ...env, [MARK_VARIABLE]: mark },
    async terminate() {
      const deadline = performance.now() + STOP_TIMEOUT_MS;
      let processes = liveProcesses();
      const awaited = new Set<string>();
      for (let first = true; ; first = false) {
        for (const found of processes.filter(isMarked)) {
          awaited.add(found.identity);
          send(found.pid, "SIGKILL");
        }
        // One that is dying already has lost its arguments. It may be this command's, so wait.
        if (first) for (const found of processes.filter(isDying)) awaited.add(found.identity);
        const left = processes.filter(({ identity }) => awaited.has(identity));
        if (left.length === 0) return;
        if (performance.now() > deadline) throw stopUnconfirmed(`process ${left[0]?.pid} lives on`);
        await sleep(POLL_MS);
        processes = liveProcesses();
      }
    },
    async interrupt() {
      const processes = liveProcesses();
      const tree = new Set(processes.filter(isMarked));
      for (const { pid } of tree) {
        for (const child of processes) if (child.parent === pid) tree.add(child);
      }
      const inside = [...tree].filter((found) => !found.isBubblewrap);
      return inside.filter(({ pid }) => send(pid, "SIGINT")).length > 0;
    },
  };
}

function isDying({ pid, isBubblewrap }: Process): boolean {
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
