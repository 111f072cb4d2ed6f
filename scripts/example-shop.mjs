import { readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { root } from "./workspace.mjs";

const script = join(root, "examples", "shop", "shop.sql");

/** Makes the example shop's database, unless it is newer than its script. Run it after `install`. */
export function makeExampleShop(file = join(root, "examples", "shop", "shop.sqlite")) {
  const made = statSync(file, { throwIfNoEntry: false });
  if (made && made.mtimeMs >= statSync(script).mtimeMs) return;

  const requireAsHost = createRequire(join(root, "packages", "cli", "package.json"));
  const { DatabaseSync } = requireAsHost("@photostructure/sqlite");
  const partial = `${file}.partial`;
  rmSync(partial, { force: true });
  const database = new DatabaseSync(partial);
  database.exec(`BEGIN; ${readFileSync(script, "utf8")}; COMMIT`);
  database.close();
  renameSync(partial, file);
}
