// Keeps files in one folder of a WebDAV server.
import { createHash } from "node:crypto";
import { type Definition, PluginError } from "@picloom/plugin-sdk";

export default {
  id: "example.webdav-storage",
  version: "1.0.0",
  kind: "storage",
  apiVersion: 1,
  defaultLocale: "en",
  nameKey: "name",
  messages: { en: { name: "WebDAV" } },
  configSchemaVersion: 1,
  configSchema: {
    type: "object",
    additionalProperties: false,
    required: ["folderUrl", "user", "password"],
    properties: {
      folderUrl: { type: "string", format: "uri", "x-immutable": true },
      user: { type: "string" },
      password: { type: "string", "x-sensitive": true },
    },
  },
  async createInstance({ config, services }) {
    const { folderUrl, user } = config as { folderUrl: string; user: string };

    async function send(key: string, init: RequestInit, more = {}): Promise<Response> {
      const password = (await services.readSecrets()).value.password as string;
      const authorization = `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
      // A key has slashes, and its hash needs no subfolders.
      const url = `${folderUrl.replace(/\/$/, "")}/${createHash("sha256").update(key).digest("hex")}`;
      const request = fetch(url, {
        ...init,
        headers: { authorization, ...more },
        redirect: "error",
      });
      const response = await request.catch(() => {
        init.signal?.throwIfAborted();
        throw new PluginError("NETWORK", "The WebDAV server cannot be reached.", true);
      });
      if (!response.ok || init.method !== "GET") await response.body?.cancel();
      if (!response.ok) throw refusal(response.status);
      return response;
    }

    return {
      async write({ storageKey, file }, { signal }) {
        const put = { method: "PUT", body: await file.openRead(), duplex: "half", signal } as const;
        await send(storageKey, put, { "if-none-match": "*" });
        return {};
      },
      async read({ storageKey }, { signal }) {
        const { body } = await send(storageKey, { method: "GET", signal });
        return { type: "stream", stream: body ?? new Blob([]).stream() };
      },
      async delete({ storageKey }, { signal }) {
        await send(storageKey, { method: "DELETE", signal });
      },
    };
  },
} satisfies Definition<"storage">;

function refusal(status: number): PluginError {
  const message = `The WebDAV server answered ${status}.`;
  if (status === 404) return new PluginError("NOT_FOUND", message);
  if (status === 412) return new PluginError("CONFLICT", "Another file has this key.");
  if (status === 401 || status === 403) return new PluginError("ACCESS_DENIED", message);
  return new PluginError("SERVICE", message, status >= 500);
}
