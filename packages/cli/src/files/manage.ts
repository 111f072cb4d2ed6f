import type { FileView, ImportPage } from "@holdfast/file-pipeline";
import { countOf, print, printJson, printTable, withProgress } from "../output.js";
import type { RemoteOptions } from "../remote.js";
import { type Failure, reportFailure } from "./failures.js";
import { withFilesLink } from "./link.js";

const PAGE_SIZE = 100;

export interface ListOptions extends RemoteOptions {
  limit?: number | undefined;
  cursor?: string | undefined;
}

export interface ImportOptions extends RemoteOptions {
  scope?: string | undefined;
}

export async function list(options: ListOptions): Promise<void> {
  const { limit: wanted = 50 } = options;
  const files: FileView[] = [];
  let { cursor } = options;
  await withFilesLink(options, async (link) => {
    do {
      const limit = Math.min(wanted - files.length, PAGE_SIZE);
      const page = await link.call("files.list", { limit, cursor });
      files.push(...page.files.map((file) => link.located(file)));
      cursor = page.cursor;
    } while (cursor !== undefined && files.length < wanted);
  });

  if (options.json) return printJson({ files, cursor });
  if (files.length === 0) return print("There are no files.");
  printTable([["ID", "NAME", "BYTES", "ADDED", "URL"], ...files.map(cellsOf)]);
  if (cursor !== undefined) process.stderr.write(`There are more: add --cursor ${cursor}\n`);
}

function cellsOf({ id, originalName, metadata, createdAt, url, blocked }: FileView): string[] {
  const added = new Date(createdAt).toISOString().replace(/\.\d+/, "");
  const size = String(metadata.byteSize ?? "");
  return [id, originalName ?? "", size, added, blocked ? `${url} (blocked)` : url];
}

export async function remove(ids: string[], options: RemoteOptions): Promise<void> {
  const deleted: string[] = [];
  const failed: (Failure & { id: string })[] = [];
  await withFilesLink(options, async (link) => {
    for (const id of ids) {
      try {
        link.signal.throwIfAborted();
        await link.call("files.delete", { id });
        deleted.push(id);
        if (!options.json) print(`Deleted ${id}.`);
      } catch (error) {
        failed.push({ id, ...reportFailure(id, link.signal.reason ?? error) });
      }
    }
  });
  if (options.json) printJson({ ok: failed.length === 0, deleted, failed });
}

export async function importAll(storage: string, options: ImportOptions): Promise<void> {
  const total = { imported: 0, known: 0, skipped: [] as ImportPage["skipped"] };
  const label = (): string => `Imported ${countOf(total.imported, "file")}`;
  await withFilesLink(options, (link) => {
    const importPages = async (): Promise<void> => {
      let cursor: string | undefined;
      do {
        const page = await link.call("files.import", { storage, scope: options.scope, cursor });
        total.imported += page.imported.length;
        total.known += page.known;
        total.skipped.push(...page.skipped);
        cursor = page.cursor;
      } while (cursor !== undefined);
    };
    return withProgress(label, importPages());
  });

  for (const { storageKey, message } of total.skipped) reportFailure(storageKey, message);
  if (options.json) return printJson({ ok: total.skipped.length === 0, ...total });
  print(`${label()}; ${total.known} known already, ${total.skipped.length} skipped.`);
  if (total.imported > 0) print("Nothing was copied: deleting one of them deletes the original.");
}
