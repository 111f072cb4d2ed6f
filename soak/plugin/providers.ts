import { text } from "node:stream/consumers";
import { wavHeader } from "@holdfast/tts/wav";
import type { Api } from "./contracts.js";
import type { Engine } from "./engine.js";

const SILENCE = Buffer.alloc(16_000);

/** A voice, an image model whose picture holds its prompt, and a post-save step. */
export function registerProviders(api: Api, engine: Engine): void {
  api.registerSpeechProvider({
    id: "soak",
    label: "Soak",
    isConfigured: () => true,
    async synthesize() {
      await engine.work();
      const header = wavHeader({ sampleRate: 16_000, channels: 1 }, SILENCE.length);
      const audioBuffer = Buffer.concat([header, SILENCE]);
      return { audioBuffer, outputFormat: "wav", fileExtension: ".wav", voiceCompatible: false };
    },
  });

  api.registerImageGenerationProvider({
    id: "soak",
    defaultModel: "caption",
    isConfigured: () => true,
    capabilities: { generate: { maxCount: 1 }, edit: { enabled: false } },
    async generateImage({ prompt }) {
      await engine.work();
      const svg = `<svg xmlns="http://www.w3.org/2000/svg"><text>${prompt}</text></svg>`;
      return { images: [{ buffer: Buffer.from(svg), mimeType: "image/svg+xml" }] };
    },
  });

  api.registerFilePlugin({
    id: "soak.measure",
    version: "1.0.0",
    apiVersion: 1,
    kind: "processor",
    defaultLocale: "en",
    nameKey: "name",
    messages: { en: { name: "Measure" } },
    stages: {
      post_save: {
        configSchemaVersion: 1,
        createInstance: async () => ({
          async execute({ file }) {
            await engine.work();
            return { details: { length: (await text(await file.openRead())).length } };
          },
        }),
      },
    },
  });
}
