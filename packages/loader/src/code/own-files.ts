import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { extname, relative } from "node:path";
import type { OnLoadResult } from "esbuild";
import type { Inputs } from "../inputs.js";

/** The name by which bundled code reaches its `ModuleRuntime`. */
export const RUNTIME = "__holdfast";
const FILE = "__holdfastFile";

// esbuild has no hook for `import(expression)` or `require(expression)`. So each keyword is swapped
// for a name of its length, which `define` replaces where it is code. `restoreKeywords` swaps it
// back where it was not: in strings, patterns and the names of methods.
const IMPORT_MARK = "$hfImp";
const REQUIRE_MARK = "$hfRequ";
const COMPUTED_IMPORT = computedCall("import");
const COMPUTED_REQUIRE = computedCall("require");
const DECLARES_REQUIRE = /createRequire|(?:function|const|let|var)\s+require\b/;

function computedCall(keyword: string): RegExp {
  const comments = String.raw`(?:/\*[^*]*\*/\s*)*`;
  const literal = String.raw`(?:"[^"\n]*"|'[^'\n]*'|\x60[^\x60$]*\x60)\s*[,)]`;
  return new RegExp(String.raw`(?<![\w$#.])${keyword}(?=\s*\((?!\s*${comments}${literal}))`, "g");
}

/** What differs from file to file, and so is lost in a bundle. */
export const PER_FILE_DEFINES: Readonly<Record<string, string>> = {
  "import.meta": `${FILE}.meta`,
  __dirname: `${FILE}.meta.dirname`,
  __filename: `${FILE}.meta.filename`,
  "require.resolve": `${FILE}.require.resolve`,
  [IMPORT_MARK]: `${FILE}.import`,
  [REQUIRE_MARK]: `${FILE}.require`,
};
const USES_PER_FILE = /import\s*\.\s*meta|__dirname|__filename|require\s*\.\s*resolve|\$hf/;
const SCRIPT = /^\.[cm]?[jt]sx?$/;

export function restoreKeywords(code: string): string {
  return code.replaceAll(IMPORT_MARK, "import").replaceAll(REQUIRE_MARK, "require");
}

/** Whether the bundler can read a file of this name. */
export function isSource(path: string): boolean {
  return SCRIPT.test(extname(path)) || extname(path) === ".json";
}

/** Reads a plugin's own files for one build. */
export class OwnFiles {
  readonly texts = new Map<string, string>();
  /** How many characters were put before the first line of a file. */
  readonly shifts = new Map<string, number>();
  hasComputedImport = false;
  readonly #inputs: Inputs;

  constructor(inputs: Inputs) {
    this.#inputs = inputs;
  }

  load(path: string): OnLoadResult {
    this.#inputs.add(path);
    // For a source file, four trips through the thread pool would cost more than the read.
    const text = new TextDecoder().decode(readFileSync(path));
    this.texts.set(path, text);
    if (!SCRIPT.test(extname(path))) return { contents: text, loader: "default" };

    let marked = text.replace(COMPUTED_IMPORT, () => IMPORT_MARK);
    if (marked !== text) this.hasComputedImport = true;
    if (!DECLARES_REQUIRE.test(text)) marked = marked.replace(COMPUTED_REQUIRE, () => REQUIRE_MARK);
    if (!USES_PER_FILE.test(marked)) return { contents: text, loader: "default" };
    const prelude = `var ${FILE} = ${RUNTIME}.file(${JSON.stringify(path)});`;
    this.shifts.set(path, prelude.length);
    return { contents: prelude + marked.replace(/^#!/, "//"), loader: "default" };
  }

  /** `file:line:column` of a specifier, or the file alone. */
  placeOf(path: string, specifier: string): string {
    const text = this.texts.get(path) ?? "";
    const found = ['"', "'"].map((quote) => text.indexOf(quote + specifier + quote));
    const index = found.find((at) => at >= 0);
    if (index === undefined) return path;
    const lines = text.slice(0, index + 1).split("\n");
    return `${path}:${lines.length}:${lines.at(-1)?.length}`;
  }

  /** The same for the same source, wherever it lies. */
  digest(rootDir: string): string {
    const hash = createHash("sha256");
    for (const path of [...this.texts.keys()].sort()) {
      hash.update(`\0${relative(rootDir, path)}\0`).update(this.texts.get(path) ?? "");
    }
    return hash.digest("hex");
  }
}
