import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { mentionsFlatName } from "../../src/migrate/flat-uses.js";
import { planMigration } from "../../src/migrate/plan.js";
import { sourceFiles } from "../../src/migrate/source-files.js";

const ROOT = fileURLToPath(new URL("../../../..", import.meta.url));
const TEST = /\/test\/|\.test\./;

test("our own source, plugins, examples and benchmarks use no flat alias", async () => {
  const packages = readdirSync(join(ROOT, "packages")).map((name) => `packages/${name}`);
  const found = await Promise.all(
    [...packages, "plugins", "examples", "bench"].map((dir) => sourceFiles(join(ROOT, dir))),
  );
  const suspects = found
    .flatMap(({ files }) => files)
    .filter((file) => !TEST.test(file.slice(ROOT.length)))
    .filter((file) => mentionsFlatName(readFileSync(file, "utf8")));

  const plans = await Promise.all(suspects.map(planMigration));

  expect(suspects).not.toEqual([]);
  expect(plans.flatMap(({ changes }) => changes.map(({ file }) => file))).toEqual([]);
  expect(plans.flatMap(({ unparsed }) => unparsed)).toEqual([]);
  // Agent hooks has the namespaced methods, and calls them on objects that migrate cannot place.
  const left = plans.flatMap((plan) => plan.left);
  expect(left.filter((it) => it.certain || !it.file.includes("/agent-hooks/src/"))).toEqual([]);
});
