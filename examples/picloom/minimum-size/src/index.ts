// Turns away an upload that is too small to be worth keeping.
import type { Definition } from "@picloom/plugin-sdk";

export default {
  id: "example.minimum-size",
  version: "1.0.0",
  kind: "processor",
  apiVersion: 1,
  defaultLocale: "en",
  nameKey: "name",
  messages: { en: { name: "Minimum size" } },
  stages: {
    upload: {
      configSchemaVersion: 1,
      configSchema: {
        type: "object",
        additionalProperties: false,
        required: ["pixels"],
        properties: {
          pixels: { type: "integer", title: "Shortest side", minimum: 1, default: 200 },
        },
      },
      async createInstance({ config }) {
        const least = Number(config.pixels);
        return {
          async check({ file }) {
            // The step's onNotApplicable decides whether such a file is let through.
            if (!file.metadata.width) return { status: "unsupported", reason: "It is no image." };
            return { status: "applicable" };
          },
          async process({ file: { metadata } }) {
            const shortest = Math.min(Number(metadata.width), Number(metadata.height));
            if (shortest >= least) return { status: "pass" };
            const reason = `A side has ${shortest} pixels, and needs at least ${least}.`;
            return { status: "reject", reason };
          },
        };
      },
    },
  },
} satisfies Definition<"processor">;
