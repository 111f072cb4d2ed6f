// Ships as `install.mjs` beside the tarballs, so it may import only Node's own modules.
import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";

const SCOPE = "@holdfast/";
// The scope is not ours on any registry, so whatever a registry offered would be a stranger's.
// This is no URL, so npm fails at once; with an unreachable one it would retry for a minute.
const NO_REGISTRY = "@holdfast:registry=holdfast-is-not-published";
const WHY = '# "Invalid URL" from npm means that an @holdfast package is missing from vendor/.';

const index = JSON.parse(readFileSync(new URL("index.json", import.meta.url), "utf8"));
const words = process.argv.slice(2);
const flags = words.filter((word) => word.startsWith("-"));
const wanted = words
  .filter((word) => !word.startsWith("-"))
  .map((word) => (word.startsWith(SCOPE) ? word : SCOPE + word));

function refuse(problem) {
  const names = Object.keys(index).map((name) => name.slice(SCOPE.length));
  console.error(`${problem}

Usage: node install.mjs PACKAGE... [--npm-flag]...
Installs Holdfast packages, and those they need, into the project in the current folder.

Packages: ${names.join(", ")}`);
  process.exit(1);
}

const unknown = wanted.find((name) => !index[name]);
if (unknown) refuse(`There is no package ${unknown}.`);
if (wanted.length === 0) refuse("Name at least one package.");
if (flags.includes("-g") || flags.includes("--global")) {
  refuse("For a global command, give npm the tarball holdfast-VERSION.tgz.");
}

// Without one, npm would install into a project further up.
if (!existsSync("package.json")) writeFileSync("package.json", '{ "type": "module" }\n');
const npmrc = existsSync(".npmrc") ? readFileSync(".npmrc", "utf8") : "";
if (!npmrc.includes(NO_REGISTRY)) {
  appendFileSync(".npmrc", `${npmrc === "" ? "" : "\n"}${WHY}\n${NO_REGISTRY}\n`);
}

const names = new Set(wanted.flatMap((name) => [name, ...index[name].needs]));
const specs = [...names].map((name) => {
  const { file } = index[name];
  cpSync(new URL(file, import.meta.url), `vendor/${file}`);
  return `${name}@file:vendor/${file}`;
});

const { status, error } = spawnSync("npm", ["install", ...flags, ...specs], { stdio: "inherit" });
if (error) console.error(`Could not run npm: ${error.message}`);
process.exit(status ?? 1);
