import { HoldfastError, isThenable, type PluginDefinition } from "@holdfast/registry-core";
import type { PluginDir } from "../manifests/plugin-dir.js";
import type { Entries } from "./plugin-code.js";

type Part = Partial<Omit<PluginDefinition, "register">> & { register(api: never): unknown };

/** One definition from what the entries export. Several entries register in turn. */
export function definitionOf(
  id: string,
  plugin: PluginDir,
  { namespaces, bindings }: Entries,
): PluginDefinition {
  const parts = namespaces.map((namespace, index) =>
    partOf(namespace.default ?? namespace, plugin.entries[index] ?? "", plugin),
  );
  const [{ name, description, version } = {} as Part] = parts;
  return {
    id,
    name,
    description,
    version,
    uses: parts.flatMap(({ uses = [] }) => uses),
    register(api): unknown {
      bindings.registering(api);
      // The registry refuses a promise, and has to see it to wait for the stray work.
      const stray = parts.map((part) => part.register(api)).filter(isThenable);
      return stray.length > 0 ? Promise.allSettled(stray) : undefined;
    },
  };
}

function partOf(written: unknown, entry: string, plugin: PluginDir): Part {
  const { format, manifest, manifestPath } = plugin;
  const exported = format?.exportOf?.(written) ?? written;
  if (format?.pluginOf && manifest && manifestPath) {
    return format.pluginOf(exported, { entry, manifest, manifestPath });
  }
  if (typeof exported === "function") return { register: (api) => exported(api) as unknown };
  const part = exported as Part;
  if (typeof part.register !== "function") {
    throw new HoldfastError("INVALID_PLUGIN", `${entry} does not export a plugin.`, {
      field: "default",
      remedy: "Make its default export a function (api), or an object with register(api).",
    });
  }
  if (part.id !== undefined && String(part.id).trim() !== plugin.id) {
    const problem = `${entry} has the id "${part.id}", but ${plugin.manifestPath} has "${plugin.id}".`;
    throw new HoldfastError("INVALID_PLUGIN", problem, { field: "id", remedy: "Make them equal." });
  }
  return part;
}
