import type { Config, StageDefinitions } from "@holdfast/file-pipeline/plugin";
import {
  appliesIf,
  asImageInput,
  type Edit,
  type ImageInput,
  replaceWith,
  type Sharp,
} from "./images.js";

interface Editor {
  configSchema: object;
  paramsSchema?: object;
  applies(config: Readonly<Config>, input: ImageInput): boolean;
  edit(config: Readonly<Config>, sharp: Sharp): Edit;
}

/** One change of an image, offered at upload and at access. */
export function imageStages(editor: Editor): StageDefinitions {
  const { configSchema, paramsSchema } = editor;
  const shared = { configSchemaVersion: 1, configSchema, paramsSchema };
  return {
    upload: {
      ...shared,
      createInstance: async ({ config, services }) => ({
        check: async (input) => appliesIf(editor.applies(config, asImageInput(input))),
        process: async (input, { signal }) =>
          replaceWith(
            editor.edit(config, services.images.sharp),
            asImageInput(input),
            input,
            signal,
          ),
      }),
    },
    access: {
      ...shared,
      createInstance: async ({ config, services }) => ({
        check: async (input) => appliesIf(editor.applies(config, input)),
        process: async (input, { signal }) =>
          replaceWith(editor.edit(config, services.images.sharp), input, input, signal),
      }),
    },
  };
}
