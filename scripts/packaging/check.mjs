// Packs everything and uses it as its users would, from folders outside the checkout.
// Arguments pick the checks whose name has one of them: npm run packaging:check -- tts git
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { isContract } from "../dependency-rule.mjs";
import { build } from "../setup.mjs";
import { root, workspacePackages } from "../workspace.mjs";
import { checkContract } from "./author.mjs";
import { checkContents, checkRootDependencies } from "./contents.mjs";
import { checkHostPackage, checkNoRegistry } from "./integrator.mjs";
import { checkCliPackage, checkCommandTarball, checkGitInstall } from "./operator.mjs";
import { run } from "./projects.mjs";
import { packEverything } from "./tarballs.mjs";
import { checkVersioning } from "./versioning.mjs";

build();
const { folder: tarballs, packed, command } = packEverything();
const contracts = workspacePackages().filter(({ folder }) => isContract(folder));

async function checkEveryTarball(dir) {
  checkRootDependencies(packed);
  for (const { file } of packed) await checkContents(join(dir, file), join(tarballs, file));
  await checkContents(join(dir, "command"), command);
}

// The slowest comes first, so that the others run beside it.
const checks = [
  ["the git install serves", checkGitInstall],
  ["the command's tarball serves", (dir) => checkCommandTarball(dir, command)],
  ["the cli package serves", checkCliPackage],
  ["the host package embeds", (dir) => checkHostPackage(dir, contracts)],
  ["no registry is asked for our scope", checkNoRegistry],
  ["publint and the tarballs' contents", checkEveryTarball],
  ["a changeset bumps one package", checkVersioning],
  ["the core's size", () => run(root, process.execPath, "scripts/core-size.mjs")],
  ...contracts.map((each) => [`${each.folder} stands alone`, (dir) => checkContract(dir, each)]),
];
const words = process.argv.slice(2);
const waiting = checks.filter(
  ([name]) => words.length === 0 || words.some((word) => name.includes(word)),
);
if (waiting.length === 0) throw new Error(`No check is named ${words.join(" or ")}.`);

async function attempt([name, check]) {
  const dir = mkdtempSync(join(tmpdir(), "holdfast-packaging-"));
  const start = performance.now();
  try {
    const finding = await check(dir);
    const seconds = Math.round((performance.now() - start) / 1000);
    console.log(`ok    ${name}${finding ? `: ${finding.trim()}` : ""} (${seconds} s)`);
  } catch (error) {
    console.error(`FAIL  ${name}\n${error.message}\n`);
    process.exitCode = 1;
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

async function work() {
  while (waiting.length > 0) await attempt(waiting.shift());
}

await Promise.all(Array.from({ length: Math.min(availableParallelism(), 4) }, work));
