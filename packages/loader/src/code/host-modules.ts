import type { Importer } from "./importer.js";

/** A lazy import. */
export interface HostModule {
  (): Promise<object>;
  /**
   * For functions that must know who calls them. In one generation's own files, these take the
   * place of the module's exports of the same names. It is called once for each generation.
   */
  readonly exportsFor?: (importer: Importer) => object;
}

/** What a plugin may import without installing it, by specifier. */
export type HostModules = Record<string, HostModule>;

/** TypeBox before 1.0. Its API differs, so code that has installed it keeps its own copy. */
export const OLD_TYPEBOX = "@sinclair/typebox";

const TYPEBOX_PATHS: HostModules = {
  "": () => import("typebox"),
  "/compile": () => import("typebox/compile"),
  "/format": () => import("typebox/format"),
  "/value": () => import("typebox/value"),
};

export type HostModuleTable = ReadonlyMap<string, HostModule>;

export function hostModuleTable(modules: HostModules = {}): HostModuleTable {
  const typebox = ["typebox", OLD_TYPEBOX].flatMap((name) =>
    Object.entries(TYPEBOX_PATHS).map(([path, load]) => [name + path, load] as const),
  );
  return new Map([...typebox, ...Object.entries(modules)]);
}

/** One of the host's modules, or else one of Node's. */
export function importShared(table: HostModuleTable, specifier: string): Promise<object> {
  return table.get(specifier)?.() ?? (import(specifier) as Promise<object>);
}

export function packageNameOf(specifier: string): string {
  return specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
}

/** An ES module with the exports of `namespace`, which it takes from `expression` when it runs. */
export function reexportSource(namespace: object, expression: string): string {
  const names = Object.keys(namespace).map((name) => JSON.stringify(name));
  const bindings = names.map((name, index) => `${name}: export${index}`);
  const exported = names.map((name, index) => `export${index} as ${name}`);
  return `const { ${bindings.join()} } = ${expression}; export { ${exported.join()} };`;
}
