import fc from "fast-check";
import { expect, test } from "vitest";
import { fuzz, soup } from "../../../test-support/fuzz.js";
import { resolveCliModel } from "../src/selection/cli-model.js";
import { compileGlob } from "../src/selection/glob.js";
import { parseModelPattern } from "../src/selection/pattern.js";
import { findExactModelReferenceMatch, referenceOf } from "../src/selection/reference.js";
import { resolveModelScope } from "../src/selection/scope.js";

const name = soup(["a", "A", "b", "/", ":", ":high", "-20300101", "."], 3).map((it) =>
  `m${it}`.trim(),
);
const catalogue = fc.uniqueArray(fc.record({ provider: name, id: name }), {
  minLength: 1,
  maxLength: 6,
  selector: referenceOf,
});
const pattern = soup(["m", "a", "/", ":", ":high", " ", "*", "**", "?", "[", "]", "!", "-", "\\"]);

test("a model's own reference selects it, with or without a level", () =>
  fuzz(
    1000,
    fc.property(catalogue, (models) => {
      for (const model of models) {
        const reference = referenceOf(model);
        expect(findExactModelReferenceMatch(` ${reference}\r\n`, models)).toBe(model);
        expect(parseModelPattern(reference, models)).toEqual({ model });
        expect(parseModelPattern(`${reference}:LOW`, models)).toEqual({
          model,
          thinkingLevel: "low",
        });
      }
    }),
  ));

test("any pattern selects only from the catalogue, each model once, in any order of it", () =>
  fuzz(
    1500,
    fc.asyncProperty(catalogue, pattern, async (models, text) => {
      const { model } = parseModelPattern(text, models);
      expect([undefined, ...models]).toContain(model);
      const exact = findExactModelReferenceMatch(text, models);
      expect(findExactModelReferenceMatch(text, models.toReversed())).toBe(exact);

      const source = { getAvailable: () => models, getAll: () => models };
      const scoped = (await resolveModelScope([text, text], source as never)).map((it) => it.model);
      expect(scoped).toHaveLength(models.filter((it) => scoped.includes(it)).length);
      const chosen = resolveCliModel({ cliModel: text, modelRegistry: source } as never);
      if (text.trim() === "") return;
      expect(chosen.model ?? chosen.error).toBeDefined();
    }),
  ));

test("WF-47 a glob with classes, escapes and segments agrees with its regular expression", () => {
  const tokens = Object.entries({
    a: "a",
    B: "b",
    "?": "[^/]",
    "a*": "a[^/]*",
    "[a-b]": "[ab]",
    "[!a]": "[^a/]",
    "[]a]": "[\\]a]",
    "\\*": "\\*",
    "😀": "😀",
  });
  const segment = fc.oneof(
    fc.constant(["**", "(?:[^/]*/)*"]),
    fc
      .array(fc.constantFrom(...tokens), { minLength: 1, maxLength: 2 })
      .map((all) => [
        all.map(([glob]) => glob).join(""),
        `${all.map(([, source]) => source).join("")}/`,
      ]),
  );
  const text = fc.string({
    unit: fc.constantFrom("a", "A", "b", "/", "*", "]", "😀"),
    maxLength: 5,
  });
  const segments = fc.array(segment, { minLength: 1, maxLength: 3 });
  return fuzz(
    3000,
    fc.property(segments, text, (all, id) => {
      const glob = all.map(([it]) => it).join("/");
      const below = glob.endsWith("**") ? "[^/]*/" : "";
      const expression = new RegExp(`^${all.map(([, it]) => it).join("")}${below}$`, "iu");
      expect(compileGlob(glob)(id)).toBe(expression.test(`${id}/`));
    }),
  );
});
