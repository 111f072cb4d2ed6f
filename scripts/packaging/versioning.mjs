import assert from "node:assert/strict";
import { readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root, workspacePackages } from "../workspace.mjs";
import { repositoryOfHead, run } from "./projects.mjs";

function versionsIn(tree) {
  const all = [...workspacePackages(tree), ...workspacePackages(tree, "plugins")];
  return new Map(all.map(({ manifest }) => [manifest.name, manifest.version]));
}

/** In a copy, a fix to one contract is released, and no other package is. */
export async function checkVersioning(dir) {
  const tree = await repositoryOfHead(join(dir, "repository"));
  symlinkSync(join(root, "node_modules"), join(tree, "node_modules"));
  const changesets = join(tree, ".changeset");
  for (const pending of readdirSync(changesets).filter((name) => name.endsWith(".md"))) {
    rmSync(join(changesets, pending));
  }
  writeFileSync(join(changesets, "fix.md"), '---\n"@holdfast/tts": patch\n---\n\nA fix.\n');

  const before = versionsIn(tree);
  await run(tree, join(root, "node_modules/.bin/changeset"), "version");
  const bumped = [...versionsIn(tree)].filter(([name, version]) => version !== before.get(name));
  assert.deepEqual(
    bumped.map(([name]) => name),
    ["@holdfast/tts"],
  );
}
