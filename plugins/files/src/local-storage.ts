import type { Definition } from "@holdfast/file-pipeline/plugin";
import { explained } from "./disk/errors.js";
import { listPage } from "./disk/listing.js";
import { readFileAt } from "./disk/reading.js";
import { deleteFile, writeOnce } from "./disk/writing.js";
import { identity } from "./identity.js";

export const localStorage: Definition<"storage"> = {
  ...identity("local-storage", "Local disk", "Keeps files in a directory of the host's machine."),
  kind: "storage",
  localDirectory: { configPath: "/directory" },
  configSchemaVersion: 1,
  configSchema: {
    type: "object",
    additionalProperties: false,
    required: ["directory"],
    properties: {
      directory: {
        type: "string",
        title: "Directory",
        description: "A relative path starts at the host's data directory.",
        minLength: 1,
        "x-immutable": true,
      },
    },
  },
  async createInstance({ config }) {
    const root = config.directory as string;
    return {
      async write(input, { signal }) {
        await explained(writeOnce(root, input, signal));
        return {};
      },
      read: ({ storageKey }, { signal }) => explained(readFileAt(root, storageKey, signal)),
      delete: ({ storageKey }) => explained(deleteFile(root, storageKey)),
      listFiles: (query, { signal }) => explained(listPage(root, query, signal)),
    };
  },
};
