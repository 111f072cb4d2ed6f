import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { workspacePackages } from "./workspace.mjs";

const SCOPE = "@holdfast/";
const CORE = "registry-core";
const PRODUCTS = ["host", "cli", "control-ui", "testing"];
const ADAPTERS = ["store", "loader", "ai-sdk", "interop"];
const DASHBOARD_SOURCE = join("control-ui", "src", "browser");
// The build copies in the part that is used, which keeps an author's install within its budget.
const BUNDLED = { "board-widgets": ["typebox"], "link-reader": ["lucide", "markdown-it"] };
const COMMENT_LINE = /^\s*(?:\/\/|\/?\*).*/gm;
// The formatter starts every import and export on a line of its own.
const SPECIFIER = /(?:^(?:import|export|\}).* from |^import |\bimport\()"([^"]+)"/gm;

/** Every package that is neither the core, an adapter nor a product is a contract. */
export function isContract(folder) {
  return ![CORE, ...ADAPTERS, ...PRODUCTS].includes(folder);
}

function objectionTo(folder, dependency) {
  const ours = dependency.startsWith(SCOPE) ? dependency.slice(SCOPE.length) : undefined;
  if (folder === CORE) return "the core has no dependencies";
  if (ours === "flat-api" && folder !== "host") return "only host may use the deprecated aliases";
  if (ours === undefined || ours === CORE || PRODUCTS.includes(folder)) return undefined;
  if (isContract(folder)) return `a contract depends on ${CORE} alone`;
  return PRODUCTS.includes(ours) ? "an adapter depends on no product" : undefined;
}

function importsIn(dir) {
  if (!existsSync(dir)) return [];
  return readdirSync(dir, { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .flatMap((name) => {
      const file = join(dir, name);
      const code = readFileSync(file, "utf8").replace(COMMENT_LINE, "");
      const matches = [...code.matchAll(SPECIFIER)];
      return matches.map(([, specifier]) => ({ file, specifier }));
    });
}

function violationsOf({ folder, dir, manifest }) {
  const { dependencies, peerDependencies, optionalDependencies } = manifest;
  const declared = Object.keys({ ...dependencies, ...peerDependencies, ...optionalDependencies });
  const violations = declared.flatMap((dependency) => {
    const objection = objectionTo(folder, dependency);
    return objection ? [`${folder} depends on ${dependency}, but ${objection}.`] : [];
  });

  // Hoisting lets source import what its package never declared, which would dodge the rule.
  for (const { file, specifier } of importsIn(join(dir, "src"))) {
    const place = join(folder, relative(dir, file));
    if (specifier.startsWith(".")) {
      const leaves = relative(dir, resolve(dirname(file), specifier)).startsWith("..");
      if (leaves) violations.push(`${place} imports ${specifier}, outside its package.`);
      continue;
    }
    const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
    if (name.startsWith("node:") || declared.includes(name)) continue;
    // The dashboard ships as a bundle, so what it imports is needed only to build it.
    if (place.startsWith(DASHBOARD_SOURCE) && manifest.devDependencies?.[name]) continue;
    if (BUNDLED[folder]?.includes(name) && manifest.devDependencies?.[name]) continue;
    violations.push(`${place} imports ${name}, which its package.json does not list.`);
  }
  return violations;
}

/** One sentence for each breach of the dependency rule. */
export function dependencyViolations(workspace) {
  return workspacePackages(workspace).flatMap(violationsOf);
}
