// Answers ?blur=8 with a blurred still, to show while the real image loads.
import { buffer } from "node:stream/consumers";
import type { Definition } from "@picloom/plugin-sdk";

export default {
  id: "example.blur",
  version: "1.0.0",
  kind: "processor",
  apiVersion: 1,
  defaultLocale: "en",
  nameKey: "name",
  messages: { en: { name: "Blur" } },
  stages: {
    access: {
      configSchemaVersion: 1,
      paramsSchema: {
        type: "object",
        additionalProperties: false,
        properties: { blur: { type: "integer", minimum: 1, maximum: 20 } },
      },
      async createInstance({ services }) {
        return {
          // It needs no content, so a request without the parameter costs no read.
          async check({ params, metadata }) {
            return { status: params.blur && metadata.width ? "applicable" : "noop" };
          },
          async process({ params, getFile, createOutput }, { signal }) {
            const original = await buffer(await (await getFile()).openRead());
            signal.throwIfAborted();
            const image = services.images.sharp(original).autoOrient().blur(Number(params.blur));
            const blurred = await image.webp().toBuffer();
            const output = await createOutput();
            await output.write(ReadableStream.from([blurred]));
            return { status: "replace", output };
          },
        };
      },
    },
  },
} satisfies Definition<"processor">;
