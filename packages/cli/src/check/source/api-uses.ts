import { missingApiMembers, unsupportedRegistrars } from "@holdfast/interop";
import type { Root } from "./chains.js";
import type { Reference } from "./references.js";
import { placeOf, type SourceFile } from "./source-file.js";

/** Their members are the operator's or the plugin's, and not the host's. */
const DATA = ["config", "pluginConfig"];
/** These tell the `api` from something else of that name, such as the client of a service. */
const TELLTALE = /^(?:register[A-Z]|pluginConfig$|lifecycle$|runtime$|logger$)/;
const KNOWN = [...missingApiMembers, ...unsupportedRegistrars];
const GRANTS = new Map([
  ["scheduleSessionTurn", "schedule"],
  ["unscheduleSessionTurnsByTag", "schedule"],
  ["sendSessionAttachment", "attachments"],
]);

interface Standing {
  readonly id: string;
  readonly grants: readonly string[];
}

/** Reports the members of `api` that a file uses and that this host lacks or will refuse. */
export function checkApiUses(file: SourceFile, api: object, standing: Standing): void {
  const byRoot = new Map<Root, Reference[]>();
  for (const reference of file.references) {
    const uses = byRoot.get(reference.root) ?? [];
    byRoot.set(reference.root, uses);
    uses.push(reference);
  }
  const uses = [...byRoot].flatMap(([root, its]) => usesOfApi(root, its, api));
  const absent = uses.filter(({ path }) => isFirstAbsent(api, path));
  for (const member of new Set(absent.map(dotted))) {
    reportAbsent(
      file,
      member,
      absent.filter((it) => dotted(it) === member),
    );
  }
  for (const use of uses) if (use.use !== "read") checkCall(file, use, standing);
}

/** Of a value that may not be the `api`, only the uses that could be of nothing else. */
function usesOfApi(root: Root, uses: Reference[], api: object): Reference[] {
  if (root.kind !== "api") return [];
  const telltales = uses.map(({ path }) => path[0] ?? "").filter((name) => TELLTALE.test(name));
  if (telltales.some((name) => root.isTraced || name in api)) return uses;
  return uses.filter((it) => GRANTS.has(it.path.at(-1) ?? "") || KNOWN.includes(dotted(it)));
}

function dotted({ path }: Reference): string {
  return path.join(".");
}

/** Whether all of the path is there but its last name. */
function isFirstAbsent(api: object, path: readonly string[]): boolean {
  if (path.length === 0 || DATA.includes(path[0] as string)) return false;
  const owner = path.slice(0, -1).reduce<unknown>((it, name) => Object(it)[name], api);
  return typeof owner === "object" && owner !== null && !(String(path.at(-1)) in owner);
}

function reportAbsent(file: SourceFile, member: string, uses: Reference[]): void {
  const problem = {
    code: "UNSUPPORTED_API",
    field: member,
    message: `This host has no api.${member}.`,
  };
  const first = placeOf(file, uses[0] as Reference);
  if (uses.some(({ use }) => use === "tested") || uses.every(({ isCaught }) => isCaught)) {
    const message = `${problem.message} The plugin allows for that.`;
    return file.findings.add("note", { ...problem, message }, first);
  }
  const remedy = "Do without it, or test for it before use.";
  const needed = uses.filter(({ use, isCaught }) => use === "needed" && !isCaught);
  if (needed.length === 0) return file.findings.add("warning", { ...problem, remedy }, first);
  for (const use of needed) file.findings.add("error", { ...problem, remedy }, placeOf(file, use));
  file.lacks.members.add(member);
}

function checkCall(file: SourceFile, use: Reference, { id, grants }: Standing): void {
  const name = use.path.at(-1) ?? "";
  const grant = GRANTS.get(name);
  if (grant && !grants.includes(grant)) {
    const message = `${name} needs the "${grant}" grant.`;
    const remedy = `Add "${grant}" to plugins.entries.${id}.grants.`;
    file.findings.addMissingGrant(
      { code: "GRANT_MISSING", field: "grants", message, remedy },
      placeOf(file, use),
    );
  }
  if (use.use === "needed" && unsupportedRegistrars.includes(dotted(use))) {
    const message = `This host accepts api.${name}, and does nothing with it.`;
    const remedy = "Chat channels and model providers are not part of Holdfast: do without it.";
    file.findings.add(
      "error",
      { code: "UNSUPPORTED_REGISTRATION", field: name, message, remedy },
      placeOf(file, use),
    );
  }
}
