import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import type * as t from "@babel/types";
import { messageOf } from "@holdfast/registry-core";
import { parseSource } from "../source/syntax.js";
import { ApiFlow } from "./api-flow.js";
import { flatTokenEdits } from "./flat-token.js";
import { type Edit, findFlatUses, type FlatUse, mentionsFlatName } from "./flat-uses.js";
import { sourceFiles } from "./source-files.js";

const BUILT_FILE = /^\/\/# sourceMappingURL=\S+\s*$(?![^])/m;

export interface Change {
  file: string;
  before: string;
  after: string;
  encoding: "utf8" | "latin1";
  calls: number;
}

export interface Plan {
  changes: Change[];
  /** What a person has to look at. */
  left: (Omit<FlatUse, "fix"> & { file: string; reason: string })[];
  unparsed: { file: string; message: string }[];
  /** Build output. */
  skipped: string[];
}

interface Source extends Pick<Change, "file" | "before" | "encoding"> {
  ast: t.File;
}

/** Works out the migration of the plugin at a path. It writes nothing. */
export async function planMigration(path: string): Promise<Plan> {
  const { files, skipped } = await sourceFiles(path);
  const plan: Plan = { changes: [], left: [], unparsed: [], skipped };
  const sources: Source[] = [];
  for (const file of files) {
    try {
      const bytes = await readFile(file);
      // Latin-1 gives every byte back as it was, whatever the real encoding is.
      const encoding = isUtf8(bytes) ? "utf8" : "latin1";
      const before = bytes.toString(encoding);
      if (file !== path && BUILT_FILE.test(before)) skipped.push(file);
      else sources.push({ file, before, encoding, ast: parseStrictly(file, before) });
    } catch (error) {
      plan.unparsed.push({ file, message: messageOf(error) });
    }
  }

  const flow = new ApiFlow(new Map(sources.map(({ file, ast }) => [file, ast])));
  const found = sources.map((source) => {
    const uses = mentionsFlatName(source.before) ? findFlatUses(source.ast, flow) : [];
    for (const { fix, ...use } of uses) {
      if (typeof fix === "string") plan.left.push({ file: source.file, ...use, reason: fix });
    }
    return { ...source, fixes: uses.flatMap(({ fix }) => (typeof fix === "string" ? [] : [fix])) };
  });

  for (const { ast, fixes, ...source } of found) {
    const edits = fixes.flat();
    if (isComplete(plan)) edits.push(...flatTokenEdits(ast, source.before));
    if (edits.length === 0) continue;
    plan.changes.push({ ...source, after: edited(source.before, edits), calls: fixes.length });
  }
  return plan;
}

/** Whether nothing remains that is known to need the aliases, or that could not be read. */
export function isComplete({ left, unparsed }: Plan): boolean {
  return unparsed.length === 0 && !left.some(({ certain }) => certain);
}

/** The parser goes on past some errors, but a tree that it guessed at is not safe to edit. */
function parseStrictly(file: string, text: string): t.File {
  const ast = parseSource(file, text);
  const [error] = (ast as t.File & { errors?: Error[] }).errors ?? [];
  if (error) throw error;
  return ast;
}

function edited(before: string, edits: readonly Edit[]): string {
  let after = "";
  let at = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start)) {
    after += before.slice(at, start) + text;
    at = end;
  }
  return after + before.slice(at);
}
