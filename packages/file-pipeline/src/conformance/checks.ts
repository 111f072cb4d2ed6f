import { randomBytes, randomUUID } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { expect } from "vitest";
import { definitionMistake } from "../definitions/mistakes.js";
import type { ListedFile } from "../types/plugins.js";
import { type Check, pluginErrorOf, type Trial } from "./trial.js";

const MIB = 1024 * 1024;
/** Above the size at which object stores begin to upload in parts. */
const LARGE = 9 * MIB + 1;
const NAMES = ["a b.png", "2026/01/写真 é.JPG", "100%25 + &=,;'.txt", ".hidden", "a..b/c"];

export const checks: Record<string, Check> = {
  async "has a valid definition"({ subject: { definition } }) {
    const plugin = { id: "", name: "", version: undefined, description: undefined };
    expect(definitionMistake(definition, { ...plugin, origin: "bundled" })).toBeUndefined();
    expect(definition.kind).toBe("storage");
  },

  async "gives back the bytes of empty, small and large files"(trial) {
    for (const size of [0, 1, LARGE]) {
      const bytes = randomBytes(size);
      await trial.expectContent(await trial.write(`${size}.bin`, bytes), bytes);
    }
  },

  async "keeps apart the files of one moment, whatever their keys hold"(trial) {
    const saved = await Promise.all(NAMES.map((name) => trial.write(name, Buffer.from(name))));
    for (const [at, name] of NAMES.entries()) {
      await trial.expectContent(saved[at]!, Buffer.from(name));
    }
  },

  async "reads what an earlier runtime wrote"(trial) {
    const bytes = randomBytes(100);
    const saved = await trial.write("kept", bytes);
    await trial.start();
    await trial.expectContent(saved, bytes);
  },

  async 'answers the mode "auto" with the content or a URL'(trial) {
    const bytes = randomBytes(100);
    const saved = await trial.write("auto", bytes);
    const result = await trial.storage.read({ ...saved, mode: "auto" }, trial.context());
    if (result.type === "redirect") {
      expect(new URL(result.url).protocol).toMatch(/^https?:$/);
      expect(result.expiresAt ?? Infinity, "expiresAt in Unix ms").toBeGreaterThan(Date.now());
    } else {
      expect(await buffer(result.stream)).toEqual(bytes);
      expect(result.byteSize ?? bytes.length).toBe(bytes.length);
    }
  },

  async "never overwrites the file of another operation"(trial) {
    const first = randomBytes(100);
    const saved = await trial.write("taken", first);
    const second = trial.write("taken", randomBytes(100));
    await expect(second).rejects.toMatchObject(pluginErrorOf("CONFLICT"));
    await trial.expectContent(saved, first);
  },

  async "keeps the file when a write is repeated"(trial) {
    const [bytes, operationId] = [randomBytes(100), randomUUID()];
    const first = await trial.write("again", bytes, { operationId });
    const saved = await trial.write("again", bytes, { operationId }).catch((error: unknown) => {
      expect(error).toMatchObject(pluginErrorOf("CONFLICT"));
      return first;
    });
    await trial.expectContent(saved, bytes);
  },

  async "shows no part of a file whose content failed"(trial) {
    const halfway = (): never => {
      throw new Error("The content failed.");
    };
    await expect(trial.write("failed", randomBytes(MIB), { halfway })).rejects.toBeDefined();
    await trial.expectMissing(trial.unanswered("failed"));
  },

  async "shows no part of a file whose write was cancelled"(trial) {
    const controller = new AbortController();
    const options = { signal: controller.signal, halfway: () => controller.abort() };
    await expect(trial.write("cancelled", randomBytes(MIB), options)).rejects.toBeDefined();
    await trial.expectMissing(trial.unanswered("cancelled"));
  },

  async "deletes one file, also twice, and reports it as NOT_FOUND"(trial) {
    const bytes = randomBytes(100);
    const [gone, kept] = [await trial.write("a", bytes), await trial.write("ab", bytes)];
    await trial.delete(gone);
    await trial.delete(gone);
    await trial.expectMissing(gone);
    await trial.expectContent(kept, bytes);
  },

  async "deletes without a locator, as after a crash"(trial) {
    const saved = await trial.write("orphan", randomBytes(100));
    await trial.delete(trial.unanswered("orphan"));
    await trial.expectMissing(saved);
  },

  async "serves on after a reader has left"(trial) {
    const bytes = randomBytes(MIB);
    const saved = await trial.write("left", bytes);
    const reader = (await trial.open(saved)).getReader();
    await reader.read();
    await reader.cancel();
    await trial.expectContent(saved, bytes);
  },

  async "lists each file of a scope once, in pages"(trial) {
    if (!trial.storage.listFiles) return "It has no listFiles().";
    const saved = await Promise.all(
      NAMES.map((name) => trial.write(`in/${name}`, Buffer.from(name))),
    );
    await trial.write("out/other", randomBytes(1));
    const listed = await listAll(trial, `${trial.prefix}/in`);
    expect(keysOf(listed)).toEqual(keysOf(saved));
    for (const { storageKey, locator = null } of listed) {
      const name = storageKey.slice(`${trial.prefix}/in/`.length);
      await trial.expectContent({ storageKey, locator }, Buffer.from(name));
    }
    return undefined;
  },

  async "keeps its secrets out of locators and logs"(trial) {
    const secrets = textsIn(trial.subject.secrets).filter((text) => text.length >= 8);
    if (secrets.length === 0) return "It was given no secrets.";
    const saved = await trial.write("quiet", randomBytes(100));
    await buffer(await trial.open(saved));
    const shown = [...textsIn(saved.locator), ...trial.logged].join("\n");
    const forms = secrets.flatMap((secret) => [secret, encodeURIComponent(secret)]);
    // Only a count, so that a failure prints no secret.
    expect(forms.filter((form) => shown.includes(form)).length, "secrets shown").toBe(0);
    return undefined;
  },
};

async function listAll(trial: Trial, scope: string): Promise<ListedFile[]> {
  const limit = 2;
  const listed: ListedFile[] = [];
  let position = {};
  for (let pages = 0; pages < 100; pages++) {
    const page = await trial.storage.listFiles!({ scope, limit, ...position }, trial.context());
    expect(page.items.length).toBeLessThanOrEqual(limit);
    listed.push(...page.items);
    if (page.nextCursor === null) return listed;
    position = { cursor: page.nextCursor };
  }
  throw new Error("listFiles() never gave a nextCursor of null.");
}

function keysOf(files: readonly { storageKey: string }[]): string[] {
  return files.map(({ storageKey }) => storageKey).sort();
}

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value ? Object.values(value).flatMap(textsIn) : [];
}
