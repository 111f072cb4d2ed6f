import fc from "fast-check";
import { expect, test } from "vitest";
import { cutAt, CUTS, fuzz, soup } from "../../../test-support/fuzz.js";
import { isHoldfastError } from "@holdfast/registry-core";
import { decodeBase64, decodeHex, decodePercent } from "../src/fork/redaction/decoders.js";
import { ItemSplitter, LineSplitter } from "../src/yards/documents/splitters.js";

/** The documents with their lines, or the refusal. */
function split(Kind: typeof ItemSplitter | typeof LineSplitter, chunks: Buffer[]) {
  const splitter = new Kind("file");
  try {
    const entries = [...chunks, undefined].flatMap((chunk) => splitter.take(chunk));
    return entries.map(({ json, place }) => ({ json: json.toString(), place }));
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    return error.message;
  }
}

test("a file splits into the same documents, or the same refusal, however it is cut", () => {
  const text = soup(["[", "]", "{", "}", '"', "\\", ",", ":", "1", "\n", " ", '"é"'], 16);
  return fuzz(
    2000,
    fc.property(text, CUTS, (inner, cuts) => {
      const bytes = Buffer.from(`[${inner}]`);
      for (const Kind of [ItemSplitter, LineSplitter]) {
        expect(split(Kind, cutAt(bytes, cuts))).toEqual(split(Kind, [bytes]));
      }
    }),
  );
});

test("the items of an array are those that JSON.parse finds", () =>
  fuzz(
    500,
    fc.property(
      fc.array(fc.jsonValue({ stringUnit: "binary-ascii" })),
      fc.nat(2),
      CUTS,
      (items, indent, cuts) => {
        const text = JSON.stringify(items, null, indent);
        const found = split(ItemSplitter, cutAt(Buffer.from(text), cuts)) as { json: string }[];
        expect(found.map(({ json }) => JSON.parse(json))).toEqual(JSON.parse(text));
      },
    ),
  ));

test("the decoders of hex, base64 and percent escapes undo Node's encoders", () =>
  fuzz(
    500,
    fc.property(fc.uint8Array({ maxLength: 40 }), (array) => {
      const bytes = Buffer.from(array);
      const into = Buffer.alloc(bytes.length);
      for (const [encoding, decode] of [
        ["hex", decodeHex],
        ["base64", decodeBase64],
        ["base64url", decodeBase64],
      ] as const) {
        const from = Buffer.from(bytes.toString(encoding).replaceAll("=", ""));
        expect(into.subarray(0, decode(from, 0, from.length, into.fill(0)))).toEqual(bytes);
      }
      const escaped = Buffer.from(bytes.toString("hex").replace(/../g, "%$&"));
      decodePercent(escaped, escaped.length, into.fill(0), false);
      expect(into).toEqual(bytes);
    }),
  ));
