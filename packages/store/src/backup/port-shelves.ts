import type { Files, Media } from "@holdfast/registry-core";
import { isMediaId } from "../files/media-ids.js";
import { FILE_KEY_BYTES, keyProblem } from "../limits.js";
import type { Shelf } from "./format.js";

export function filesShelf(files: Files): Shelf {
  return {
    list: () => files.list(""),
    read: (key) => files.read(key),
    accepts: (key) => !keyProblem(key, FILE_KEY_BYTES),
    write: ({ key }, content) => files.write(key, content),
  };
}

export function mediaShelf(media: Required<Pick<Media, "list" | "read" | "put">>): Shelf {
  return {
    async *list() {
      for await (const { id, size } of media.list()) yield { key: id, size };
    },
    read: (id) => media.read(id),
    accepts: isMediaId,
    write: ({ key }, content) => media.put(key, content),
  };
}
