import type { ItemService } from "../types/service.js";
import type { Catalog } from "./catalog.js";

/** The catalog's methods, each of which loads it first. */
export function lazyService(catalog: () => Promise<Catalog>): Catalog["files"] {
  const files = async (): Promise<Catalog["files"]> => (await catalog()).files;
  const items = (kind: "tags" | "collections"): ItemService => ({
    list: async (...args) => (await files())[kind].list(...args),
    create: async (...args) => (await files())[kind].create(...args),
    rename: async (...args) => (await files())[kind].rename(...args),
    delete: async (...args) => (await files())[kind].delete(...args),
  });
  return {
    upload: async (request) => (await files()).upload(request),
    find: async (...args) => (await files()).find(...args),
    list: async (...args) => (await files()).list(...args),
    get: async (...args) => (await files()).get(...args),
    delete: async (...args) => (await files()).delete(...args),
    organize: async (...args) => (await files()).organize(...args),
    retry: async (...args) => (await files()).retry(...args),
    import: async (request) => (await files()).import(request),
    pipeline: async () => (await files()).pipeline(),
    setPipeline: async (...args) => (await files()).setPipeline(...args),
    tags: items("tags"),
    collections: items("collections"),
  };
}
