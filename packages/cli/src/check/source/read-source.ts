import { readFile } from "node:fs/promises";
import type { File } from "@babel/types";
import type { PluginDescription } from "@holdfast/loader";
import { ApiFlow } from "../../migrate/api-flow.js";
import { findFlatUses } from "../../migrate/flat-uses.js";
import { parseSource } from "../../source/syntax.js";
import type { Findings } from "../findings.js";
import type { PluginEntry } from "../protocol.js";
import { checkApiUses } from "./api-uses.js";
import { checkImports } from "./imports.js";
import { ownFilesOf } from "./own-files.js";
import { referencesIn } from "./references.js";
import type { Lacks, SourceFile } from "./source-file.js";

const UNPARSED = {
  code: "NOT_CHECKED",
  message: "This file could not be parsed, so only the run can show what it uses.",
};

/** Reports all that the source alone shows, and gives what the plugin needs and the host lacks. */
export async function readSource(
  plugin: PluginDescription,
  api: object,
  entry: PluginEntry,
  findings: Findings,
): Promise<Lacks> {
  const { imports, errors } = await ownFilesOf(plugin);
  const lacks: Lacks = { isUnreadable: errors.length > 0, exports: new Map(), members: new Set() };
  for (const { message, place } of errors) {
    findings.add("error", { code: "INVALID_SOURCE", message }, place);
  }

  const trees = new Map<string, File>();
  for (const path of imports.keys()) {
    const ast = await syntaxOf(path);
    const top = { file: path, line: 1, column: 1 };
    if (ast) trees.set(path, ast);
    else if (!lacks.isUnreadable) findings.add("warning", UNPARSED, top);
  }

  const flow = new ApiFlow(trees);
  for (const [path, ast] of trees) {
    const file: SourceFile = { path, references: referencesIn(path, ast, flow), findings, lacks };
    await checkImports(file, imports.get(path) ?? new Map(), plugin);
    checkApiUses(file, api, { id: String(plugin.id), grants: entry.grants ?? [] });
    for (const { name, line, column, certain } of findFlatUses(ast, flow)) {
      if (certain) findings.addFlatCall(name, { file: path, line, column });
    }
  }
  return lacks;
}

async function syntaxOf(path: string): Promise<File | undefined> {
  const text = new TextDecoder().decode(await readFile(path));
  try {
    return parseSource(path, text);
  } catch {
    return undefined;
  }
}
