import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Definition, FilePipelineApi } from "@holdfast/file-pipeline/plugin";
import type { ExportSource, PluginFormat } from "@holdfast/loader";
import {
  contractToken,
  definePlugin,
  HoldfastError,
  type PluginDefinition,
} from "@holdfast/registry-core";
import { bunGlobals, bunImportMeta } from "./bun.js";
import { checkPicloomManifest, looksLikePicloomManifest } from "./manifest.js";

const MUST_AGREE = ["id", "version", "kind", "apiVersion"] as const;

/** `plugin.json`, whose entry exports one path, storage or processor definition. */
export const picloomFormat: PluginFormat = {
  manifestFile: "plugin.json",
  sharedName: {
    recognises: looksLikePicloomManifest,
    expected: "Picloom's, which has an id, version, kind, apiVersion and entry",
  },
  manifestOf(written, manifestPath) {
    // Settings belong to the plugin's instances, so the plugin itself has none.
    const configSchema = { type: "object", additionalProperties: false, properties: {} };
    return { ...checkPicloomManifest(written, manifestPath), configSchema };
  },
  entries({ manifest, manifestPath }) {
    const built = String(manifest.entry);
    // Picloom's tools build index.js from src/index.ts, straight into an archive.
    const source = join("src", built.replace(/\.js$/, ".ts"));
    const exists = (path: string): boolean => existsSync(join(dirname(manifestPath), path));
    const path = !exists(built) && exists(source) ? source : built;
    return [{ path, file: manifestPath, field: "entry" }];
  },
  pluginOf,
  globals: bunGlobals,
  importMeta: bunImportMeta,
};

function pluginOf(exported: unknown, source: ExportSource): PluginDefinition {
  const definition = exported as Definition;
  refuseIfDifferent(definition, source);
  return definePlugin({
    id: definition.id,
    version: definition.version,
    uses: [contractToken<FilePipelineApi>("file-pipeline")],
    register: (api) => api.registerFilePlugin(definition),
  });
}

function refuseIfDifferent(definition: Definition, source: ExportSource): void {
  const { entry, manifest, manifestPath } = source;
  if (MUST_AGREE.every((field) => definition[field] === undefined)) {
    throw new HoldfastError("INVALID_PLUGIN", `${entry} does not export a Picloom plugin.`, {
      field: "default",
      remedy: `Make its default export a definition with ${MUST_AGREE.join(", ")}.`,
    });
  }
  const field = MUST_AGREE.find((name) => definition[name] !== manifest[name]);
  if (!field) return;
  const [own, listed] = [definition[field], manifest[field]].map((it) => JSON.stringify(it));
  const problem = `${entry} has the ${field} ${own}, but ${manifestPath} has ${listed}.`;
  throw new HoldfastError("INVALID_PLUGIN", problem, { field, remedy: "Make them equal." });
}
