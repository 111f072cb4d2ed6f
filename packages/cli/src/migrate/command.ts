import { writeFile } from "node:fs/promises";
import { relative, resolve } from "node:path";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { countOf, printJson, withProgress } from "../output.js";
import type { CommonOptions } from "../settings.js";
import { writeWhole } from "../write-whole.js";
import { type Change, isComplete, type Plan, planMigration } from "./plan.js";

export interface MigrateOptions extends CommonOptions {
  write?: boolean | undefined;
}

export async function migrate(path: string, options: MigrateOptions): Promise<void> {
  const { write = false, json } = options;
  const plan = await withProgress("Reading the plugin", planMigration(shown(path) || "."));
  for (const { file, after, encoding } of write ? plan.changes : []) {
    await writeWhole(resolve(file), (draft) => writeFile(draft.path, after, encoding));
  }
  if (!isComplete(plan)) process.exitCode = 1;

  if (json) {
    const changes = plan.changes.map((it) => ({
      file: it.file,
      calls: it.calls,
      diff: diffOf(it),
    }));
    return printJson({ ok: isComplete(plan), written: write, ...plan, changes });
  }
  // The diff alone goes to stdout, so that it can be piped to `patch -p1`.
  for (const change of write ? [] : plan.changes) {
    process.stdout.write(diffOf(change), change.encoding);
  }
  process.stderr.write(`${summaryOf(plan, write).join("\n")}\n`);
}

function shown(path: string): string {
  const fromHere = relative(".", path);
  return fromHere.startsWith("..") ? resolve(path) : fromHere;
}

function diffOf({ file, before, after }: Change): string {
  const name = file.replace(/^\//, "");
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  return createTwoFilesPatch(
    `a/${name}`,
    `b/${name}`,
    before,
    after,
    undefined,
    undefined,
    options,
  );
}

function summaryOf({ changes, left, unparsed, skipped }: Plan, written: boolean): string[] {
  const calls = changes.reduce((sum, change) => sum + change.calls, 0);
  const what = `${countOf(calls, "flat call")} in ${countOf(changes.length, "file")}`;
  const outcome = written ? `Rewrote ${what}.` : `Would rewrite ${what}. Add --write to do it.`;
  return [
    ...left.map(
      ({ file, line, column, name, replacement, reason }) =>
        `${file}:${line}:${column}: ${name} is left, since ${reason}. On the api, it is now api.${replacement}.`,
    ),
    ...unparsed.map(
      ({ file, message }) => `${file} is left alone, as it does not parse: ${message}`,
    ),
    ...(skipped.length > 0 ? [`Skipped as build output: ${skipped.join(", ")}.`] : []),
    changes.length > 0 ? outcome : "Nothing to rewrite.",
  ];
}
