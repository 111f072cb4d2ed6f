import { randomInt } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { runProcess } from "../../src/shell/run-process.js";
import type { SandboxBackendCommandParams } from "../../src/types/backend.js";

export const SYSTEM_ENV = { PATH: "/usr/local/bin:/usr/bin:/bin" };

export const ODD_TEXTS = [
  "two words",
  `it's "quoted"`,
  "line\nbreak\n",
  "$(touch x) `id` $HOME \\ *",
  "-rf",
  "żółć 日本語 🦀",
];

export function scratchDir() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "holdfast-test-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** This machine's shell, in the place of a remote one. */
export function runShell(
  { script, args = [], ...options }: SandboxBackendCommandParams,
  cwd?: string,
) {
  const argv = ["/bin/sh", "-c", script, "sh", ...args];
  return runProcess({ argv, env: SYSTEM_ENV, cwd, ...options });
}

/** A `sleep` that no other test runs, and the ids of its live processes. */
export function sleepers() {
  const seconds = `90.${randomInt(1e9)}`;
  const alive = () =>
    processFiles("cmdline")
      .filter(({ text }) => text === `sleep\0${seconds}\0`)
      .map(({ pid }) => pid);
  return { sleep: `sleep ${seconds}`, alive };
}

/** Starts six sleepers, five of which try to get away. */
export function evasive(sleep: string) {
  return [
    `(trap '' TERM HUP INT; exec ${sleep}) &`,
    `setsid ${sleep} &`,
    `(${sleep} &)`,
    `env -i ${sleep} 9>&- &`,
    `(setsid env -i ${sleep} &)`,
    sleep,
  ].join("\n");
}

export function processFiles(name: string) {
  return readdirSync("/proc")
    .filter((entry) => /^\d+$/.test(entry))
    .flatMap((pid) => {
      try {
        return [{ pid: Number(pid), text: readFileSync(`/proc/${pid}/${name}`, "utf8") }];
      } catch {
        return [];
      }
    });
}

export const PATIENTLY = { timeout: 20_000, interval: 10 };
