// Child processes use this too, so it imports packages by name and nothing of vitest.
import { mkdirSync } from "node:fs";
import { appendFile, readdir, readFile, unlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { filePipelineContract } from "@holdfast/file-pipeline";
import { filePipeline } from "@holdfast/file-pipeline/plugin";
import { createVault, instanceServicesContract } from "@holdfast/instance-services";
import { PluginError } from "@holdfast/instance-services/plugin";
import {
  createRegistry,
  definePlugin,
  jobsPort,
  provide,
  storePort,
  vaultPort,
} from "@holdfast/registry-core";
import { openSqliteStore, storeJobs } from "@holdfast/store";

const CODES = { EEXIST: "CONFLICT", ENOENT: "NOT_FOUND" };

function explain(error) {
  throw new PluginError(CODES[error.code] ?? "IO", error.message);
}

function definition(id, rest) {
  const messages = { en: { name: id } };
  const display = { defaultLocale: "en", nameKey: "name", messages };
  return { id, version: "1.0.0", apiVersion: 1, ...display, ...rest };
}

function descriptor(runtimeOf) {
  const configSchema = { type: "object", properties: { note: { type: "string" } } };
  return { configSchemaVersion: 1, configSchema, createInstance: async (i) => runtimeOf(i) };
}

/** The name `a>b` has the public path `a` and the storage key `b`. A star becomes the file's id. */
function namedPath(on) {
  return {
    async generate(input, context) {
      await on.generate?.(input, context);
      const name = input.originalName.replace("*", input.record.id);
      const [logicalKey, storageKey = logicalKey] = name.split(">");
      return { logicalKey, storageKey };
    },
  };
}

/** As unhelpful as a storage may be: it writes in place, and opens the file for each chunk. */
function plainDisk(root, on) {
  const at = (key) => join(root, encodeURIComponent(key));
  let disposed = false;
  async function chunkOf(key, start) {
    if (disposed) throw new Error("Used after dispose.");
    return (await readFile(at(key)).catch(explain)).subarray(start, start + 1024);
  }
  return {
    async write(input, context) {
      await on.beforeWrite?.(input, context);
      const path = at(input.storageKey);
      await writeFile(path, "", { flag: "wx" }).catch(explain);
      for await (const chunk of await input.file.openRead()) {
        await appendFile(path, chunk.subarray(0, 3));
        await on.writing?.(input, context);
        await appendFile(path, chunk.subarray(3));
      }
      if (disposed) throw new Error("Used after dispose.");
      await on.written?.(input, context);
      return { locator: { shelf: input.storageKey.length } };
    },
    async read(input) {
      await on.read?.(input);
      await chunkOf(input.storageKey, 0);
      let start = 0;
      async function pull(controller) {
        const chunk = await chunkOf(input.storageKey, start);
        start += chunk.length;
        if (chunk.length > 0) controller.enqueue(chunk);
        else controller.close();
      }
      return { type: "stream", stream: new ReadableStream({ pull }, { highWaterMark: 0 }) };
    },
    async delete(input) {
      await on.delete?.(input);
      await unlink(at(input.storageKey)).catch(explain);
    },
    async listFiles({ cursor = "", limit }) {
      const rest = (await keysIn(root)).filter((key) => key > cursor);
      const items = rest.slice(0, limit).map((storageKey) => ({ storageKey }));
      return { items, nextCursor: rest.length > limit ? items.at(-1).storageKey : null };
    },
    dispose() {
      disposed = true;
      on.disposed?.();
    },
  };
}

async function keysIn(root) {
  return (await readdir(root)).map(decodeURIComponent).toSorted();
}

/** Each instance does what `on[its id]` says. */
function stages(on) {
  const processor = descriptor(({ id }) => ({
    check: async (...args) => (await on[`${id}Check`]?.(...args)) ?? { status: "applicable" },
    process: async (...args) => (await on[id]?.(...args)) ?? { status: "pass" },
  }));
  const paramsSchema = { type: "object", properties: { size: { type: "integer" } } };
  return {
    upload: { ...processor, paramsSchema },
    access: { ...processor, paramsSchema },
    post_save: descriptor(({ id }) => ({
      execute: async (...args) => (await on[id]?.(...args)) ?? {},
    })),
  };
}

const steps = (ids) => ids.map((instance) => ({ instance }));

export async function openHost({ dir, on = {}, upload = [], postSave = [], ...options }) {
  const { clock, contracts = [], wrapStore = (store) => store } = options;
  const root = join(dir, "disk");
  mkdirSync(root, { recursive: true });
  const database = await openSqliteStore({ file: join(dir, "store.db"), clock });
  const store = wrapStore(database);
  const instancesContract = instanceServicesContract();
  const filesContract = filePipelineContract({ dataDir: dir });
  const declared = (ids, type) => Object.fromEntries(ids.map((id) => [id, { type }]));
  const logs = [];
  const registry = createRegistry({
    contracts: [instancesContract, filesContract, ...contracts],
    ports: [
      provide(storePort, store),
      provide(jobsPort, storeJobs({ store, clock })),
      provide(vaultPort, createVault({ store, key: "7".repeat(64) })),
    ],
    config: {
      instances: {
        ...declared(["named"], "test.path"),
        ...declared(["disk"], "test.disk"),
        ...declared(["view"], "test.steps:access"),
        ...declared(upload, "test.steps:upload"),
        ...declared(postSave, "test.steps:post_save"),
      },
      files: {
        pipeline: {
          path: "named",
          storage: "disk",
          upload: steps(upload),
          access: [{ instance: "view", params: ["size"] }],
          postSave: steps(postSave),
        },
        ...options.files,
      },
    },
    log: (_level, message) => logs.push(message),
    limits: options.limits,
    ...(clock && { clock }),
  });
  const plugin = definePlugin({
    id: "test",
    uses: [filePipeline],
    register({ registerFilePlugin: register }) {
      register(definition("test.path", { kind: "path", ...descriptor(() => namedPath(on)) }));
      const disk = descriptor(() => plainDisk(root, on));
      register(definition("test.disk", { kind: "storage", ...disk }));
      register(definition("test.steps", { kind: "processor", stages: stages(on) }));
    },
  });
  await registry.load(plugin);
  const files = registry.get(filesContract);

  return {
    dir,
    root,
    on,
    logs,
    store,
    database,
    registry,
    files,
    instances: registry.get(instancesContract),
    reload: () => registry.load(plugin),
    stored: () => keysIn(root),
    upload: (originalName, text = originalName, rest = {}) =>
      files.upload({
        ownerId: "ada",
        originalName,
        content: new Blob([text]).stream(),
        ...rest,
      }),
    download: async ({ publicPath }) => {
      const { stream } = await (await files.find(publicPath)).open();
      return new Response(stream).text();
    },
  };
}
