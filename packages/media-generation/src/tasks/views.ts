import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { mediaPort, type Registry } from "@holdfast/registry-core";
import { linksOf } from "../serving/links.js";
import type { MediaFile, MediaTask } from "../task-types.js";
import type { FileRecord, TaskRecord } from "./records.js";

export type TaskView = (record: TaskRecord) => MediaTask;

/** Gives a function that shows a record as clients see it. */
export function viewsOf(registry: Registry): TaskView {
  const linkTo = linksOf(registry);

  function fileOf(file: FileRecord): MediaFile {
    if ("url" in file) return file;
    const { mediaId, ...facts } = file;
    const path = join(registry.port(mediaPort).root, mediaId);
    return { ...facts, path, url: linkTo(mediaId) ?? pathToFileURL(path).href };
  }

  return ({ digest: _digest, saving: _saving, abandoned: _abandoned, files, ...task }) => ({
    ...task,
    files: files.map(fileOf),
  });
}
