import { readdirSync, readFileSync } from "node:fs";
import { METHODS } from "node:http";
import { constants } from "node:os";
import { runInThisContext } from "node:vm";
import * as core from "@holdfast/registry-core";
import { transform } from "esbuild";
import { expect, test } from "vitest";

const read = (path: string) => readFileSync(new URL(`../${path}`, import.meta.url), "utf8");
const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((it) => it[1]!);
const readme = read("README.md");

test("the table of error codes lists exactly the codes in the source", () => {
  const files = readdirSync(new URL("../src", import.meta.url), {
    recursive: true,
    encoding: "utf8",
  });
  const inSource = files
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) => captured(read(`src/${file}`), /"([A-Z][A-Z_]{2,}[A-Z])"/g))
    .filter((word) => !METHODS.includes(word) && !(word in constants.errno));
  expect(captured(readme, /^\| `([A-Z_]+)` /gm)).toEqual([...new Set(inSource)].sort());
});

test("the embedding runs, and prints what its comments say", async () => {
  const [example = ""] = captured(readme, /```ts\r?\n([^]*?)```/g);
  const body = example.replace(/^import (\{[^}]*\}) from .*/, "const $1 = core;");
  const { code } = await transform(`(async function run(core, console) {${body}})`, {
    loader: "ts",
  });
  const printed: string[] = [];
  await runInThisContext(code)(core, { log: (line: string) => printed.push(line) });

  expect(printed).toHaveLength(2);
  expect(printed).toEqual(captured(example, /^console\.log.* \/\/ (.*)/gm));
});
