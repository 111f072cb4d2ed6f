// Keeps files in one folder of a WebDAV server.
import { type Definition, type Locator, PluginError } from "@picloom/plugin-sdk";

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

    async function send(name: Locator, init: RequestInit): Promise<Response> {
      if (typeof name !== "string") throw new PluginError("NOT_FOUND", "The file has no name.");
      const password = (await services.readSecrets()).value.password as string;
      const authorization = `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
      const url = `${folderUrl.replace(/\/$/, "")}/${encodeURIComponent(name)}`;
      const request = fetch(url, { ...init, headers: { authorization }, redirect: "error" });
      const response = await request.catch(() => {
        init.signal?.throwIfAborted();
        throw new PluginError("NETWORK", "The WebDAV server cannot be reached.", true);
      });
      if (!response.ok || init.method !== "GET") await response.body?.cancel();
      if (!response.ok) throw refusal(response.status);
      return response;
    }

    return {
      // Under the file's id, a retry can replace only its own first attempt.
      async write({ fileId, file }, { signal }) {
        await send(fileId, { method: "PUT", body: await file.openRead(), signal });
        return { locator: fileId };
      },
      async read({ locator }, { signal }) {
        const { body } = await send(locator, { method: "GET", signal });
        return { type: "stream", stream: body ?? new Blob([]).stream() };
      },
      async delete({ locator }, { signal }) {
        await send(locator, { method: "DELETE", signal });
      },
    };
  },
} satisfies Definition<"storage">;

function refusal(status: number): PluginError {
  const message = `The WebDAV server answered ${status}.`;
  if (status === 404) return new PluginError("NOT_FOUND", message);
  if (status === 401 || status === 403) return new PluginError("ACCESS_DENIED", message);
  return new PluginError("SERVICE", message, status >= 500);
}
