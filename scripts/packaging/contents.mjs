// What is in the tarballs, and what their manifests promise.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { publint } from "publint";
import { formatMessage } from "publint/utils";
import { readPackage, root } from "../workspace.mjs";
import { emptyProject, run } from "./projects.mjs";
import { isReadFromDisk } from "./tarballs.mjs";

const STRAY = /(^|\/)(test|\.turbo)\/|\.test\.|\.tsbuildinfo$/;

export async function checkContents(dir, tarball) {
  await run(emptyProject(dir), "tar", "-xzf", tarball);
  const listing = (await run(dir, "tar", "-tzf", tarball)).trim().split("\n");
  const pkgDir = join(dir, "package");

  const { messages, pkg } = await publint({ pkgDir, pack: false, level: "suggestion" });
  const problems = messages.map((message) => formatMessage(message, pkg, { color: false }));
  for (const name of ["LICENSE", "README.md"]) {
    if (!listing.includes(`package/${name}`)) problems.push(`It has no ${name}.`);
  }
  for (const path of listing) {
    if (STRAY.test(path)) problems.push(`${path} is not for users.`);
    const text = readFileSync(join(dir, path), "utf8");
    if (text.includes(join(root, "packages")) || text.includes(join(root, "node_modules"))) {
      problems.push(`${path} has the checkout's path in it.`);
    }
  }
  assert(problems.length === 0, `${pkg.name}:\n${problems.join("\n")}`);
}

/** The root holds the bundled plugins without their `node_modules`, so it lists what they need. */
export function checkRootDependencies(packed) {
  const { dependencies } = readPackage(root);
  const plugins = packed.filter((each) => isReadFromDisk(each) && each.folder !== "control-ui");
  for (const { manifest } of plugins) {
    for (const [name, range] of Object.entries(manifest.dependencies ?? {})) {
      assert.equal(dependencies[name], range, `List ${name}@${range} in the root's dependencies.`);
    }
  }
}
