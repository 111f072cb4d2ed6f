import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import {
  createVault,
  generateSecretKey,
  instanceServicesContract,
  PluginError,
} from "@holdfast/instance-services";
import {
  defineContract,
  definePlugin,
  provide,
  storePort,
  vaultPort,
} from "@holdfast/registry-core";
import { openSqliteStore } from "@holdfast/store";
import { onTestFinished } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { testRegistry } from "../../../../test-support/registry.js";
import { type FileLimits, fileSettings } from "../../src/config.js";
import { fileApi, resolveLocalDirectories } from "../../src/definitions/register.js";
import { instancesPort } from "../../src/instances-port.js";
import { organizationOf } from "../../src/organization/for-plugins.js";
import { filePipeline } from "../../src/plugin.js";
import { createEngine } from "../../src/steps/engine.js";

export const REQUEST = { requestId: "request-1" };
export const RECORD = {
  id: "file-1",
  createdAt: 1,
  origin: { kind: "upload", userId: "ada" },
  ownerId: "ada",
  organization: { tags: [], collections: [] },
} as const;
export const TEXT = { mimeType: "text/plain", byteSize: 8, width: null, height: null };
export const SECRET = "s3cret-token-value";
export const PASS = { status: "pass" };

export const streamOf = (content: string | Uint8Array) => new Blob([content]).stream();
export const textOf = async (stream) => (await buffer(stream)).toString();
export const read = async (file) => textOf(await file.openRead());

export async function replaced(input, content: string | Uint8Array) {
  const output = await input.createOutput();
  await output.write(streamOf(content));
  return { status: "replace", output };
}

export function identity(id: string) {
  const messages = { en: { name: id } };
  return { id, version: "1.2.3", apiVersion: 1, defaultLocale: "en", nameKey: "name", messages };
}

export function descriptor(runtime: object = {}) {
  const properties = { token: { type: "string", "x-sensitive": true } };
  return {
    configSchemaVersion: 1,
    configSchema: { type: "object", properties, additionalProperties: false },
    createInstance: async () => runtime,
  };
}

export function definitionOf(id: string, role: string, runtime?: object) {
  return role === "path" || role === "storage"
    ? { ...identity(id), kind: role, ...descriptor(runtime) }
    : { ...identity(id), kind: "processor", stages: { [role]: descriptor(runtime) } };
}

export function memoryStorage(files = new Map<string, Buffer>()) {
  return {
    async write({ storageKey, file }) {
      const bytes = await buffer(await file.openRead());
      if (files.has(storageKey)) throw new PluginError("CONFLICT", "It is taken.");
      files.set(storageKey, bytes);
      return {};
    },
    async read({ storageKey }) {
      const bytes = files.get(storageKey);
      if (!bytes) throw new PluginError("NOT_FOUND", "It is not there.");
      return { type: "stream", stream: streamOf(bytes) };
    },
    async delete({ storageKey }) {
      files.delete(storageKey);
    },
  };
}

/** The engine on the real instance services, store and organization, without the catalog. */
export async function engineHost(limits: Partial<FileLimits> = {}, dataDir = tempDir()) {
  const store = await openSqliteStore({ file: ":memory:" });
  onTestFinished(() => store.close());
  const instanceContract = instanceServicesContract();
  const definitions = defineContract({
    name: filePipeline.name,
    needs: [instancesPort],
    setup(registry) {
      resolveLocalDirectories(registry.port(instancesPort), { dataDir, privatePaths: [] });
      return { api: (scope) => fileApi(registry, scope), service: undefined };
    },
  });
  const vault = createVault({ store, key: generateSecretKey() });
  const registry = testRegistry({
    contracts: [instanceContract, definitions],
    ports: [provide(storePort, store), provide(vaultPort, vault)],
  });
  const instances = registry.get(instanceContract);
  const dir = join(dataDir, "temp");
  const allLimits = { ...fileSettings({}).limits, ...limits };
  // All on disk, where the tests can see what is left.
  const engine = createEngine({ registry, tempDir: dir, limits: () => allLimits, memoryBytes: 0 });
  const organization = organizationOf(store, "ada");
  let count = 0;

  function load(id: string, definition, options = {}) {
    const register = (api) => api.registerFilePlugin(definition);
    return registry.load(definePlugin({ id, uses: [filePipeline], register }), options);
  }

  /** A plugin, and an instance of it that has a secret. Both have the step's id. */
  async function add(role: string, runtime: object) {
    const id = `${role}-${++count}`;
    const defaults = {
      ...(role === "storage" && memoryStorage()),
      check: async () => ({ status: "applicable" }),
      process: async () => PASS,
    };
    const definition = definitionOf(`demo.${id}`, role, { ...defaults, ...runtime });
    await load(id, definition);
    const type = definition.kind === "processor" ? `demo.${id}:${role}` : `demo.${id}`;
    await instances.create({
      id,
      type,
      secretEdits: { "/token": { action: "replace", value: SECRET } },
    });
    return { id, instance: id, operationId: `operation-${id}` };
  }

  async function addAll(role: string, runtimes: object[]) {
    const steps = [];
    for (const runtime of runtimes) steps.push(await add(role, runtime));
    return steps;
  }

  const receive = (content: string | Uint8Array, request = REQUEST) =>
    engine.receive(Readable.from([Buffer.from(content)]), request);

  /** Gives the content and the organization that the steps leave. */
  async function upload(steps, content: string | Uint8Array = "original", request = REQUEST) {
    await using file = await receive(content);
    const run = { file, record: RECORD, steps, organization };
    return { organization: await engine.runUpload(run, request), metadata: file.metadata };
  }

  /** A file that holds "original", in a storage of its own. */
  async function stored(runtime: object = {}) {
    const files = new Map([["a.txt", Buffer.from("original")]]);
    const { instance } = await add("storage", { ...memoryStorage(files), ...runtime });
    return { instance, storageKey: "a.txt", locator: null };
  }

  async function postSave(steps, request = REQUEST) {
    const names = { publicPath: "/f/a.txt", url: "https://files.test/f/a.txt" };
    const run = { ...names, stored: await stored(), metadata: TEXT, record: RECORD };
    return engine.runPostSave({ ...run, steps, organization }, request);
  }

  return {
    registry,
    instances,
    engine,
    organization,
    dataDir,
    dir,
    load,
    add,
    addAll,
    receive,
    upload,
    stored,
    postSave,
    process: async (process, content?) => upload([await add("upload", { process })], content),
    temporary: () => (existsSync(dir) ? readdirSync(dir) : []),
  };
}
