import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { fuzz, soup } from "../../../test-support/fuzz.js";
import { picture } from "../../../test-support/images.js";
import { parseRatio, parseResolution, parseSize } from "../src/generation/snapping.js";
import { loadReference } from "../src/tools/references.js";

test("a size, ratio or resolution is not read, or is made of finite numbers", () => {
  const number = soup(["0", "1", "16", ".", " ", "9".repeat(400)], 3);
  const sign = fc.constantFrom("x", "×", ":", "k", "P");
  return fuzz(
    2000,
    fc.property(number, sign, number, (...parts) => {
      const text = parts.join("");
      for (const side of Object.values(parseSize(text) ?? parseRatio(text) ?? {})) {
        expect(side > 0 && Number.isFinite(side)).toBe(true);
      }
      expect(Number.isFinite(parseResolution(text) ?? 0)).toBe(true);
    }),
  );
});

test("a resolution too large for a number is not read as infinite", () => {
  expect(parseResolution(`${"9".repeat(400)}P`)).toBeUndefined();
});

test("no path, link or file: URL reads a picture outside the workspace", async () => {
  const inside = await picture().png().toBuffer();
  const outside = await picture().jpeg().toBuffer();
  const dir = tempDir({ "work/p": inside, "work/a/p": inside, p: outside, "work2/p": outside });
  symlinkSync(dir, join(dir, "work/up"));
  const registry = { config: {}, port: () => ({ root: join(dir, "media") }) };
  const rules = {
    registry,
    workspaceDir: join(dir, "work"),
    signal: new AbortController().signal,
  };
  const start = fc.constantFrom("", `${dir}/`, `file://${encodeURI(dir)}/work/`);
  const name = fc.constantFrom("..", ".", "", "a", "up", "work", "work2", "%2e%2e", "..\\", "\0");
  let found = 0;
  await fuzz(
    500,
    fc.asyncProperty(start, fc.array(name, { maxLength: 4 }), async (from, names) => {
      const asset = await loadReference(
        rules as never,
        "image",
        from + [...names, "p"].join("/"),
      ).catch(() => {});
      if (!asset) return;
      found++;
      expect(asset.mimeType).toBe("image/png");
    }),
  );
  expect(found).toBeGreaterThan(20);
});
