import fc from "fast-check";
import { expect, test } from "vitest";
import { fuzz, soup } from "../../../test-support/fuzz.js";
import { parseDirectives } from "../src/directives.js";
import { stripMarkdown } from "../src/text/markdown.js";
import { readTags } from "../src/text/tags.js";
import { wavHeader, wavLayout } from "../src/wav.js";

const TAGS = ["[[tts]]", "[[/tts]]", "[[tts:text]]", "[[ / TTS : Text ]]", "[[tts:a=b]]"];
const MARKDOWN = [
  "`",
  "```",
  "\n",
  "\n\n",
  "    ",
  "> ",
  "- ",
  "*",
  "|",
  "![",
  "](",
  ")",
  "<",
  "&#",
  "\\",
];
const PRIVATE_USE = ["\uE000", "\uE001", "\uE0000\uE001", "0"];
const anyText = soup(
  [...TAGS, ...MARKDOWN, ...PRIVATE_USE, "[[", "]]", "tts", ":", "=", "a", " "],
  24,
);
const words = soup(["a", "b c", ".", "=", ":", ...PRIVATE_USE], 4).map(
  (it) => `w${it.replace(/[\s`[\]\\]/g, "")}`,
);

function isSubsequence(part: string, text: string): boolean {
  let at = 0;
  return part.split("").every((unit) => (at = text.indexOf(unit, at) + 1) > 0);
}

test("TTS-18 cleaning only takes text out, and none from a text without tags", () =>
  fuzz(
    2000,
    fc.property(anyText, (text) => {
      const { cleanedText, hasTag } = readTags(text);
      expect(isSubsequence(cleanedText, text)).toBe(true);
      expect(cleanedText !== text).toBe(hasTag);
      expect(stripMarkdown(cleanedText)).toBeTypeOf("string");
    }),
  ));

test("TTS-18 a text built from blocks, settings and code reads back as it was built", () => {
  const part = fc.record({
    kind: fc.constantFrom(
      "plain",
      "hidden",
      "visible",
      "setting",
      "code",
      "codeInLabel",
      "tagInCode",
    ),
    text: words,
  });
  return fuzz(
    2000,
    fc.property(fc.array(part, { maxLength: 6 }), (parts) => {
      const forms = parts.map(({ kind, text }) => {
        const asItIs = (written: string) => [written, written];
        return {
          plain: asItIs(text),
          hidden: [`[[tts:text]]${text}[[/tts:text]]`, ""],
          visible: [`[[TTS]]${text}[[/tts]]`, text],
          setting: [`[[tts:${text}]]`, ""],
          code: asItIs(`\`${text}\``),
          codeInLabel: asItIs("![`[[tts]]`](a.png)"),
          tagInCode: asItIs(`\`[[tts:${text}]]\``),
        }[kind];
      });
      const textsOf = (wanted: string) =>
        parts.filter(({ kind }) => kind === wanted).map(({ text }) => text);
      expect(readTags(forms.map(([written]) => written).join(" "))).toMatchObject({
        cleanedText: forms.map(([, shown]) => shown).join(" "),
        spokenText: textsOf("hidden")[0] ?? textsOf("visible")[0],
        settings: textsOf("setting"),
      });
    }),
  );
});

test("TTS-19 a provider is offered only whole pairs, and a policy that forbids is obeyed", () => {
  const body = soup(["provider", "speakerVoice", "__proto__", "Speed", "=", "=", " ", "p", "1"]);
  return fuzz(
    1000,
    fc.property(body, (text) => {
      const parseDirectiveToken = ({ key, value }) => {
        expect(`${key}=${value}`).toMatch(/^[^\s=A-Z]+=\S+$/);
        return { handled: false };
      };
      const readers = [{ provider: { id: "p", parseDirectiveToken }, providerConfig: () => ({}) }];
      const policy = {
        enabled: true,
        allowText: false,
        allowProvider: false,
        allowVoice: false,
      };
      const tagged = `[[tts:${text}]][[tts]]a[[/tts]]`;
      expect(parseDirectives(tagged, policy as never, { readers } as never).overrides).toEqual({});
    }),
  );
});

test("TTS-18 a tag in code in an image's label is text", () => {
  expect(readTags("![`[[tts]]`](a.png)").hasTag).toBe(false);
});

test("TTS-18 private-use characters in code do not uncover a hidden block", () => {
  const code = "`\uE0000\uE001`";
  expect(readTags(`[[tts:text]]hidden[[/tts:text]]${code}`).cleanedText).toBe(code);
});

const format = fc.record({
  sampleRate: fc.integer({ min: 1, max: 384_000 }),
  channels: fc.integer({ min: 1, max: 8 }),
});

test("a WAV header reads back, and every start of it is incomplete", () =>
  fuzz(
    500,
    fc.property(format, fc.integer({ min: 1, max: 2 ** 30 }), fc.nat(43), (pcm, dataBytes, cut) => {
      const header = wavHeader(pcm, dataBytes);
      expect(wavLayout(header)).toEqual({ ...pcm, dataBytes, dataStart: header.length });
      expect(wavLayout(header.subarray(0, cut))).toBe("incomplete");
    }),
  ));

test("what the start of a damaged WAV says, the rest never takes back", () => {
  const damage = fc.array(fc.tuple(fc.nat(63), fc.nat(255)), { maxLength: 4 });
  return fuzz(
    2000,
    fc.property(format, damage, fc.nat(64), (pcm, changes, cut) => {
      const bytes = Buffer.concat([wavHeader(pcm), Buffer.alloc(20)]);
      for (const [at, byte] of changes) bytes[at] = byte;
      expect(["incomplete", wavLayout(bytes)]).toContainEqual(wavLayout(bytes.subarray(0, cut)));
    }),
  );
});
