import type { PluginDefinition, PluginManifest } from "@holdfast/registry-core";

/** What the loader has read of a plugin's directory. */
export interface PluginFiles {
  readonly manifestPath: string;
  readonly manifest: PluginManifest;
  readonly packagePath: string;
  /** Empty if the plugin has no package.json. */
  readonly packageJson: Readonly<Record<string, unknown>>;
}

/** An entry module, and where it is declared, for messages. */
export interface DeclaredEntry {
  /** Relative to the plugin's directory. */
  readonly path: string;
  readonly file: string;
  readonly field: string;
  /** Built code: if this very file is missing, no other is tried. */
  readonly exact?: boolean;
}

/** Where an entry's default export comes from. */
export interface ExportSource {
  readonly entry: string;
  readonly manifestPath: string;
  readonly manifest: PluginManifest;
}

/** A way to package a plugin. */
export interface PluginFormat {
  /** The file that marks a directory as a plugin, in lower case. */
  readonly manifestFile: string;
  /** With none, the directory's `index` is loaded. A throw keeps the plugin from loading. */
  entries(files: PluginFiles): readonly DeclaredEntry[];
  /** For a file name that other programs use too. A file that is not recognised marks nothing. */
  readonly sharedName?: {
    recognises(text: string): boolean;
    /** What the file should have been, such as "a manifest with an id". */
    readonly expected: string;
  };
  /** Turns a manifest with other fields than `holdfast.plugin.json`'s into one with those. */
  manifestOf?(written: Record<string, unknown>, manifestPath: string): Record<string, unknown>;
  /** Rewrites an entry's default export into a form that the loader reads as usual. */
  exportOf?(exported: unknown): unknown;
  /** Turns an entry's default export into a plugin. */
  pluginOf?(exported: unknown, source: ExportSource): PluginDefinition;
  /** For code that was written for another runtime. Only the plugin's own files see these. */
  readonly globals?: Readonly<Record<string, unknown>>;
  /** Further members of `import.meta` in one of the plugin's own files. */
  importMeta?(file: { path: string; require: NodeJS.Require }): object;
}

export const holdfastFormat: PluginFormat = {
  manifestFile: "holdfast.plugin.json",
  entries: ({ manifest, manifestPath }) =>
    manifest.entry === undefined
      ? []
      : [{ path: manifest.entry, file: manifestPath, field: "entry" }],
};

export function withBuiltIn(formats: readonly PluginFormat[] = []): PluginFormat[] {
  return [holdfastFormat, ...formats];
}
