// Once an image is saved, finds its main colour, and tags it as light or dark.
import { buffer } from "node:stream/consumers";
import type { Definition } from "@picloom/plugin-sdk";

export default {
  id: "example.main-colour",
  version: "1.0.0",
  kind: "processor",
  apiVersion: 1,
  defaultLocale: "en",
  nameKey: "name",
  messages: { en: { name: "Main colour" } },
  stages: {
    post_save: {
      configSchemaVersion: 1,
      async createInstance({ services }) {
        return {
          async execute({ file, record }, { signal, organization }) {
            if (!file.metadata.width) return {};
            const { sharp } = services.images;
            const content = await buffer(await file.openRead());
            signal.throwIfAborted();
            const small = sharp(content).resize(64, 64).flatten({ background: "white" });
            const { r, g, b } = (await sharp(await small.png().toBuffer()).stats()).dominant;
            const details = { colour: `#${Buffer.of(r, g, b).toString("hex")}` };
            // A guest can have no tags.
            if (record.ownerId === null) return { details };

            const name = 0.3 * r + 0.59 * g + 0.11 * b < 128 ? "dark" : "light";
            // The list replaces the file's, so it names the tags that are to stay.
            const tags = [...record.organization.tags, await organization.ensureTag({ name })];
            return { details, organization: { tagIds: tags.map(({ id }) => id) } };
          },
        };
      },
    },
  },
} satisfies Definition<"processor">;
