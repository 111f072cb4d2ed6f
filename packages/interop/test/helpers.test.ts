import { readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { expect, test, vi } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { interopModules } from "../src/index.js";
import { createLazyRuntimeNamedExport } from "../src/sdk/lazy-runtime.js";
import { resolvePluginConfigObject } from "../src/sdk/plugin-config-runtime.js";
import * as sdk from "../src/sdk/root.js";
import * as coerce from "../src/sdk/string-coerce-runtime.js";
import { openclawPlugin } from "./support.js";

test("every path can be imported, and the root has its old names", async () => {
  await Promise.all(Object.values(interopModules).map((load) => load()));
  const { load, logged } = await openclawPlugin({
    "index.ts": `import { normalizeAccountId } from "clawdbot/plugin-sdk";
      import { normalizeSecretInputString } from "openclaw/plugin-sdk/secret-input";
      export default (api) => api.logger.info(normalizeAccountId(normalizeSecretInputString(" A b ")));`,
  });
  await load();
  expect(logged).toEqual(["a-b"]);
});

test("IO-7 a secret is its text, and a reference is never taken for one", () => {
  const path = "plugins.entries.demo.config.apiKey";
  const read = (value: unknown) => sdk.normalizeResolvedSecretInputString({ value, path });
  expect([read(" sk-1\r\n"), read(" "), read(undefined)]).toEqual(["sk-1", undefined, undefined]);

  const ref = { source: "env", provider: "default", id: "API_KEY" };
  for (const value of [ref, { source: "env", id: "API_KEY" }, "${API_KEY}", "$API_KEY"]) {
    expect(sdk.hasConfiguredSecretInput(value)).toBe(true);
    expect(() => read(value)).toThrow(path);
    expect(() => read(value)).not.toThrow("API_KEY");
    expect(sdk.resolveSecretInputString({ value, path, mode: "inspect" })).toEqual({
      status: "configured_unavailable",
      ref,
    });
  }
  expect(sdk.coerceSecretRef({ ...ref, source: "web" })).toBeNull();
  expect(sdk.normalizeSecretInput(" Bearer a\r\nb\u200b ")).toBe("Bearer ab");
});

test("numbers and booleans are read strictly", () => {
  const texts = [" 12 ", "1.5", "12px", "0x10", ""];
  expect(texts.map(coerce.parseFiniteNumber)).toEqual([12, 1.5, undefined, undefined, undefined]);
  expect(["2", "0", 1.5].map(coerce.parseStrictPositiveInteger)).toEqual([2, undefined, undefined]);
  const range = { min: 0, max: 1, minExclusive: true };
  const within = [0, 1, 2].map((value) => coerce.asFiniteNumberInRange(value, range));
  expect(within).toEqual([undefined, 1, undefined]);
  const flags = [" Yes", "off", false, "maybe"].map((value) => coerce.parseBooleanValue(value));
  expect(flags).toEqual([true, false, false, undefined]);
  expect(sdk.readBooleanParam({ dry_run: "False" }, "dryRun")).toBe(false);
});

test("session keys, text, paths, errors and config", () => {
  expect(sdk.parseAgentSessionKey("Agent:Ops:cron:1")).toEqual({ agentId: "ops", rest: "cron:1" });
  expect(["agent:a:cron:1", "agent:a:main"].map(sdk.isCronSessionKey)).toEqual([true, false]);
  expect(sdk.resolveAgentIdFromSessionKey("main")).toBe("main");
  expect(sdk.normalizeAccountId("__proto__")).toBe("default");
  expect(sdk.truncateUtf16Safe("a😀", 2)).toBe("a");
  expect(sdk.escapeHtml(`<a b="&">`)).toBe("&lt;a b=&quot;&amp;&quot;&gt;");
  expect(sdk.resolveUserPath(" ~/notes ")).toBe(join(homedir(), "notes"));
  expect(sdk.extractErrorCode(sdk.toErrorObject({ code: 429 }, "Failed"))).toBe("429");
  const config = { plugins: { entries: { "a.b": { config: { on: true } } } } };
  expect(resolvePluginConfigObject(config, "a.b")).toEqual({ on: true });
});

test("a lazy loader imports once", async () => {
  const load = vi.fn(async () => ({ answer: 42 }));
  const answer = createLazyRuntimeNamedExport(load, "answer");
  expect(load).not.toHaveBeenCalled();
  expect(await Promise.all([answer(), answer()])).toEqual([42, 42]);
  expect(load).toHaveBeenCalledOnce();
});

test("JSON files are written whole and owner-only, and read with a BOM", async () => {
  const dir = tempDir({ "bom.json": "\ufeff[1]", "broken.json": "{" });
  await sdk.writeJsonFileAtomically(join(dir, "new/a.json"), [2]);
  expect(readdirSync(join(dir, "new"))).toEqual(["a.json"]);
  expect(statSync(join(dir, "new/a.json")).mode & 0o777).toBe(0o600);
  const names = ["bom.json", "new/a.json", "broken.json", "none.json"];
  const read = names.map((name) => sdk.readJsonFileWithFallback(join(dir, name), "fallback"));
  expect(await Promise.all(read)).toEqual([
    { value: [1], exists: true },
    { value: [2], exists: true },
    { value: "fallback", exists: true },
    { value: "fallback", exists: false },
  ]);
});

test("a media type comes from the bytes, then the name, then the header", async () => {
  const buffer = Buffer.from("GIF89a\0\0\0\0");
  const svg = Buffer.from('<?xml version="1.0"?><svg/>');
  const headerMime = "Text/CSV; charset=utf-8";
  const found = await Promise.all([
    sdk.detectMime({ buffer, filePath: "a.png", headerMime }),
    sdk.detectMime({ buffer: svg, filePath: "https://example.test/a.SVG?b=c.png", headerMime }),
    sdk.detectMime({ filePath: "json", headerMime }),
    sdk.detectMime({ buffer: Buffer.alloc(0) }),
  ]);
  expect(found).toEqual(["image/gif", "image/svg+xml", "text/csv", undefined]);
  const types = ["image/jpeg", "audio/mpeg", "application/pdf", null];
  expect(types.map(sdk.extensionForMime)).toEqual([".jpg", ".mp3", ".pdf", undefined]);
  expect(types.map(sdk.mediaKindFromMime)).toEqual(["image", "audio", "document", undefined]);
});

test("a dedupe cache forgets by age and by size, and an action is on by default", () => {
  const cache = sdk.createDedupeCache({ ttlMs: 10, maxSize: 2 });
  expect([0, 9, 18, 28].map((now) => cache.check("a", now))).toEqual([false, true, true, false]);
  for (const key of ["b", "c", ""]) cache.check(key, 29);
  expect(["a", "b", "c"].map((key) => cache.peek(key, 29))).toEqual([false, true, true]);

  const isOn = sdk.createActionGate({ edit: false });
  expect([isOn("edit"), isOn("read"), isOn("read", false)]).toEqual([false, true, false]);
});

test("a webhook's body is read within its limits", async () => {
  const read = (body, timeoutMs?: number) =>
    sdk.readJsonBodyWithLimit(body, { maxBytes: 8, timeoutMs });
  const results = await Promise.all([
    read(Readable.from(["\ufeff[1,", "2]"])),
    read(Readable.from([])),
    read(Readable.from(["[1,2,", "3,4]"])),
    read(Readable.from(["{"])),
    read(new PassThrough(), 1),
    read(new PassThrough().destroy()),
  ]);
  expect(results.map((it) => (it.ok ? it.value : it.code))).toEqual([
    [1, 2],
    {},
    "PAYLOAD_TOO_LARGE",
    "INVALID_JSON",
    "REQUEST_BODY_TIMEOUT",
    "CONNECTION_CLOSED",
  ]);
  expect([" hook/ ", "/", ""].map(sdk.normalizeWebhookPath)).toEqual(["/hook", "/", "/"]);
});
