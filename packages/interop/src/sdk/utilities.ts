import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { parseBooleanValue } from "./string-coerce-runtime.js";

const ENTITIES: Readonly<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&#39;",
};

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return delay(Math.max(ms, 0), undefined, { signal });
}

export { sleep as sleepWithAbort };

export function isTruthyEnvValue(value: unknown): boolean {
  return parseBooleanValue(value) === true;
}

export function clamp(value: number, min: number, max: number): number {
  return Math.max(min, Math.min(max, value));
}

export { clamp as clampNumber };

export function clampInt(value: number, min: number, max: number): number {
  return clamp(Math.floor(value), min, max);
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => ENTITIES[character] as string);
}

/** `null` for text that is not JSON. */
export function safeParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** Never cuts a surrogate pair in half. */
export function truncateUtf16Safe(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return text.slice(0, Math.max(maxLength, 0)).replace(/[\ud800-\udbff]$/, "");
}

/** Expands `~`. Blank text stays empty. */
export function resolveUserPath(input: string): string {
  const path = input.trim();
  return path && resolve(path.replace(/^~(?=$|[\\/])/, () => homedir()));
}

export async function ensureDir(dir: string): Promise<void> {
  await mkdir(dir, { recursive: true });
}

export async function pathExists(path: string): Promise<boolean> {
  return existsSync(path);
}
