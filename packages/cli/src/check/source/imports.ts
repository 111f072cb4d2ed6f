import type { PluginDescription } from "@holdfast/loader";
import type { Problem } from "@holdfast/registry-core";
import { packageOf, type Supply } from "./own-files.js";
import type { Reference } from "./references.js";
import { placeOf, type SourceFile } from "./source-file.js";

/** Reports each module, and each export of one, that a file imports and will not get. */
export async function checkImports(
  file: SourceFile,
  supplies: ReadonlyMap<string, Supply>,
  plugin: PluginDescription,
): Promise<void> {
  for (const [specifier, supply] of supplies) {
    const uses = file.references.filter(
      ({ root }) => root.kind === "module" && root.specifier === specifier,
    );
    const load = plugin.hostModules.get(specifier);
    if (supply === "host" && load) checkExports(file, specifier, uses, await load());
    else reportModule(file, specifier, uses, plugin);
  }
}

function checkExports(
  file: SourceFile,
  specifier: string,
  uses: Reference[],
  namespace: object,
): void {
  const absent = uses.filter(({ path }) => path.length === 1 && !(String(path[0]) in namespace));
  for (const name of new Set(absent.map(({ path }) => String(path[0])))) {
    const named = absent.filter(({ path }) => path[0] === name);
    const imported = named.find(({ use }) => use === "imported");
    // These two are asked of a module by code that suits any kind of module.
    if (!imported && ["default", "then"].includes(name)) continue;
    const isOptional = !imported && named.some(({ use, isCaught }) => use === "tested" || isCaught);
    const problem = {
      code: "UNSUPPORTED_EXPORT",
      field: name,
      message: `On this host, "${specifier}" has no export "${name}".`,
      remedy: isOptional
        ? undefined
        : 'Do without it, or copy it into the plugin. For a type, write "import type".',
    };
    file.findings.add(
      isOptional ? "note" : "error",
      problem,
      placeOf(file, imported ?? (named[0] as Reference)),
    );
    if (!isOptional) noteLack(file, specifier, [name]);
  }
}

function reportModule(
  file: SourceFile,
  specifier: string,
  uses: Reference[],
  plugin: PluginDescription,
): void {
  // Later uses of a local name for the module say nothing of how it is loaded.
  const loads = uses.filter(
    ({ node }) => node.type === "StringLiteral" && node.value === specifier,
  );
  const needed = loads.find(({ isCaught }) => !isCaught);
  const first = needed ?? loads[0];
  const names = [...new Set(uses.flatMap(({ path }) => path.slice(0, 1)))];
  const place = first ? placeOf(file, first) : { file: file.path, line: 1, column: 1 };
  file.findings.add(needed ? "error" : "note", problemWith(specifier, names, plugin), place);
  if (!needed) return;
  if (/^[./]/.test(specifier)) file.lacks.isUnreadable = true;
  else noteLack(file, specifier, names);
}

function problemWith(
  specifier: string,
  names: string[],
  { hostModules, rootDir }: PluginDescription,
): Problem {
  const field = specifier;
  if (/^[./]/.test(specifier)) {
    const remedy = "Correct the path, or build the plugin first.";
    return { code: "MODULE_NOT_FOUND", field, message: `There is no file "${specifier}".`, remedy };
  }
  if (![...hostModules.keys()].some((it) => packageOf(it) === packageOf(specifier))) {
    const message = `"${specifier}" is neither installed nor supplied by this host.`;
    const remedy = `Correct the name, or run "npm install" in ${rootDir}.`;
    return { code: "MODULE_NOT_FOUND", field, message, remedy };
  }
  const wanted = names.length > 0 ? ` (imported for ${names.join(", ")})` : "";
  const message = `This host does not supply "${specifier}"${wanted}.`;
  const remedy = "Do without it, or copy what you need into the plugin.";
  return { code: "UNSUPPORTED_IMPORT", field, message, remedy };
}

function noteLack({ lacks }: SourceFile, specifier: string, names: string[]): void {
  lacks.exports.set(specifier, new Set([...(lacks.exports.get(specifier) ?? []), ...names]));
}
