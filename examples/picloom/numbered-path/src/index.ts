// Gives short links such as 17-3fa29c0b71de.jpeg. The signature keeps 17 from leading to 18.
import { createHmac } from "node:crypto";
import type { Definition, InstanceServices } from "@picloom/plugin-sdk";

export default {
  id: "example.numbered-path",
  version: "1.0.0",
  kind: "path",
  apiVersion: 1,
  defaultLocale: "en",
  nameKey: "name",
  messages: { en: { name: "Numbered path" } },
  configSchemaVersion: 1,
  configSchema: {
    type: "object",
    additionalProperties: false,
    required: ["signingKey"],
    properties: { signingKey: { type: "string", minLength: 16, "x-sensitive": true } },
  },
  async createInstance({ services }) {
    return {
      async generate({ metadata }, { signal }) {
        const number = String(await nextNumber(services, signal));
        // Read for each file, since the key may be replaced while the instance runs.
        const key = (await services.readSecrets()).value.signingKey as string;
        const signature = createHmac("sha256", key).update(number).digest("hex").slice(0, 12);
        const extension = /^image\/(\w+)/.exec(metadata.mimeType ?? "")?.[1] ?? "bin";
        return { logicalKey: `${number}-${signature}.${extension}` };
      },
    };
  },
} satisfies Definition<"path">;

/** Of the uploads that read one version, one takes its number, and the others read again. */
async function nextNumber(services: InstanceServices, signal: AbortSignal): Promise<number> {
  for (;;) {
    signal.throwIfAborted();
    const { value, version } = await services.readState();
    const last = Number(value.last ?? 0) + 1;
    try {
      await services.updateState({ last }, version);
      return last;
    } catch (error) {
      if ((error as { code?: string }).code !== "CONFLICT") throw error;
    }
  }
}
