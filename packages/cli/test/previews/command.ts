import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect } from "vitest";
import { makeExampleShop } from "../../../../scripts/example-shop.mjs";
import { tempDir } from "../../../../test-support/files.js";
import { holdfast } from "../../../../test-support/holdfast.js";

export const pull = (number = 7) => ["--repo", "acme/shop", "--number", String(number)];

export const withYards = (yards: object) => ({
  "holdfast.config.json5": JSON.stringify({ previews: { yards } }),
});

/** A folder with the example shop as `shop.sqlite`, and these files. */
export function shopDir(files: Record<string, string | Uint8Array> = {}) {
  const dir = tempDir(files);
  makeExampleShop(join(dir, "shop.sqlite"));
  return dir;
}

export const previews = (dir: string, ...args: string[]) => holdfast(dir, "previews", ...args);

/** The JSON that a command prints, which must succeed. */
export async function answer(dir: string, ...args: string[]) {
  const { code, stdout, stderr } = await previews(dir, ...args, "--json");
  if (code !== 0) throw new Error(`previews ${args[0]} failed: ${stderr}`);
  return JSON.parse(stdout);
}

/** The error that a command prints, which must fail. */
export async function failure(dir: string, ...args: string[]) {
  const { code, stdout, stderr } = await previews(dir, ...args, "--json");
  expect(code).toBe(1);
  return { ...JSON.parse(stdout).error, output: stdout + stderr };
}

export function forksIn(dir: string) {
  const forks = join(dir, ".holdfast", "forks");
  return existsSync(forks) ? readdirSync(forks) : [];
}

export function select(file: string, sql: string) {
  const database = new DatabaseSync(file, { readOnly: true });
  try {
    return database.prepare(sql).all();
  } finally {
    database.close();
  }
}
