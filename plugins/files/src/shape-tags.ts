import type { Definition } from "@holdfast/file-pipeline/plugin";
import { identity } from "./identity.js";
import { appliesIf } from "./images.js";

const MAX_TAGS = 100;

export const shapeTags: Definition<"processor"> = {
  ...identity("shape-tags", "Tag by shape", "Tags an image as landscape, portrait or square."),
  kind: "processor",
  stages: {
    upload: {
      configSchemaVersion: 1,
      createInstance: async () => ({
        async check({ record, file: { metadata } }) {
          // A guest can have no tags.
          const canTag = record.ownerId !== null && record.organization.tags.length < MAX_TAGS;
          return appliesIf(canTag && metadata.width && metadata.height);
        },
        async process({ record, file: { metadata } }, { organization }) {
          const name = shapeOf(Number(metadata.width), Number(metadata.height));
          const tags = [...record.organization.tags, await organization.ensureTag({ name })];
          return { status: "pass", organization: { tagIds: tags.map(({ id }) => id) } };
        },
      }),
    },
  },
};

function shapeOf(width: number, height: number): string {
  if (width === height) return "square";
  return width > height ? "landscape" : "portrait";
}
