import { once } from "node:events";
import { readdirSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { filePipelineContract } from "@holdfast/file-pipeline";
import { filePipeline } from "@holdfast/file-pipeline/plugin";
import { gatewayContract } from "@holdfast/gateway";
import { createVault, instanceServicesContract } from "@holdfast/instance-services";
import { definePlugin, jobsPort, provide, storePort, vaultPort } from "@holdfast/registry-core";
import { openSqliteStore, storeJobs } from "@holdfast/store";
import { onTestFinished } from "vitest";
import bundled from "../../../../plugins/files/src/index.js";
import { tempDir } from "../../../../test-support/files.js";
import { testRegistry } from "../../../../test-support/registry.js";

export const TOKENS = {
  main: "main-token-0123456789abc",
  ana: "ana-token-0123456789abcd",
  reader: "reader-token-0123456789a",
};

export const BOUNDARY = "test-boundary";
export const FORM_END = `\r\n--${BOUNDARY}--\r\n`;

export function partHead(name = "file", fileName = "a.txt") {
  return `--${BOUNDARY}\r\ncontent-disposition: form-data; name="${name}"; filename="${fileName}"\r\n\r\n`;
}

/** A real gateway, store and pipeline with the bundled plugins. Two may share a `dataDir`. */
export async function startHost({
  files = {},
  instances = {},
  plugins = [],
  dataDir = tempDir(),
  clock,
} = {}) {
  const store = await openSqliteStore({ file: join(dataDir, "store.sqlite") });
  onTestFinished(() => store.close());
  const tokens = [
    { token: TOKENS.ana, scopes: ["operator.write"], owner: "ana" },
    { token: TOKENS.reader, scopes: ["operator.read"], owner: "reader" },
  ] as const;
  const contracts = [
    gatewayContract({ auth: { token: TOKENS.main, tokens } }),
    instanceServicesContract(),
    filePipelineContract({ dataDir }),
  ] as const;
  const log: string[] = [];
  const registry = testRegistry({
    contracts: [...contracts],
    config: { files, instances },
    clock,
    log: (_level, message) => void log.push(message),
    ports: [
      provide(storePort, store),
      provide(jobsPort, storeJobs({ store })),
      provide(vaultPort, createVault({ store, key: "ab".repeat(32) })),
    ],
  });
  for (const plugin of [bundled, ...plugins]) await registry.load(plugin);
  const gateway = registry.get(contracts[0]);
  const { url, port } = await gateway.listen({ port: 0 });

  function api(path = "", { token = TOKENS.main, headers, ...init } = {}) {
    const authorization = token ? { authorization: `Bearer ${token}` } : {};
    return fetch(`${url}/api/files${path}`, { ...init, headers: { ...authorization, ...headers } });
  }

  function post(content: string | Uint8Array, { name = "a.txt", query = "", ...init } = {}) {
    const body = new FormData();
    body.set("file", new Blob([content]), name);
    return api(query, { method: "POST", body, ...init });
  }

  return {
    registry,
    gateway,
    service: registry.get(contracts[2]),
    dataDir,
    url,
    log,
    api,
    post,
    async upload(content: string | Uint8Array, options = {}) {
      const response = await post(content, options);
      const file = await jsonOf(response);
      if (response.status !== 201) throw new Error(file.error.message);
      return file;
    },
    listed: async () => (await jsonOf(api())).files,
    /** Uploaded and temporary files on disk. */
    onDisk: () =>
      readdirSync(dataDir, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile() && !entry.name.startsWith("store.sqlite"))
        .map((entry) => entry.name),

    /** Sends the headers of an upload, and leaves the body to the test. */
    async beginUpload(...headers: string[]) {
      const socket = connect(port, "127.0.0.1");
      onTestFinished(() => void socket.destroy());
      await once(socket, "connect");
      const client = { socket, received: "" };
      socket.setEncoding("utf8").on("data", (text) => (client.received += text));
      const lines = [
        "POST /api/files HTTP/1.1",
        "host: 127.0.0.1",
        `authorization: Bearer ${TOKENS.main}`,
        `content-type: multipart/form-data; boundary=${BOUNDARY}`,
        ...headers,
      ];
      socket.write(`${lines.join("\r\n")}\r\n\r\n`);
      return client;
    },
  };
}

export async function jsonOf(answer: Response | Promise<Response>) {
  return JSON.parse(await (await answer).text());
}

export async function failureOf(answer: Response | Promise<Response>) {
  const response = await answer;
  const { error } = await jsonOf(response);
  return [response.status, error?.details.code];
}

/** A plugin with one definition, whose id is `test.<id>`. */
export function filePlugin(id: string, members: object) {
  const identity = { id: `test.${id}`, version: "1.0.0", apiVersion: 1, nameKey: "name" };
  const texts = { defaultLocale: "en", messages: { en: { name: id } } };
  return definePlugin({
    id,
    uses: [filePipeline],
    register: (api) => api.registerFilePlugin({ ...identity, ...texts, ...members } as never),
  });
}

export function descriptor(runtime: (config) => object, properties?: object) {
  const schema = (given: object) => ({
    type: "object",
    additionalProperties: false,
    properties: given,
  });
  return {
    configSchemaVersion: 1,
    configSchema: schema({ label: { type: "string" } }),
    ...(properties && { paramsSchema: schema(properties) }),
    createInstance: async ({ config }) => runtime(config),
  };
}
