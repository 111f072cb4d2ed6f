import { chmodSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "../../../test-support/files.js";

const CLI = join(import.meta.dirname, "stand-in-cli.mjs");

export function standInCrabbox() {
  const root = tempDir({ calls: "", faults: "{}" });
  const binary = join(root, "crabbox");
  writeFileSync(binary, `#!/bin/sh\nexec '${process.execPath}' '${CLI}' '${root}' "$@"`);
  chmodSync(binary, 0o755);
  const read = (name: string) => readFileSync(join(root, name), "utf8");
  const write = (name: string, value: object) =>
    writeFileSync(join(root, name), JSON.stringify(value));

  return {
    binary,
    workspaceRoot: join(root, "machine"),
    setFaults: (faults: object) => write("faults", faults),
    changeLease: (id: string, changes: object) =>
      write(id, { ...JSON.parse(read(id)), ...changes }),
    /** The state of each lease, by id. */
    leases: () =>
      Object.fromEntries(
        readdirSync(root)
          .filter((name) => name.startsWith("cbx_"))
          .map((id) => [id, JSON.parse(read(id)).state]),
      ),
    /** The calls since the last time that this was asked. */
    takeCalls(): { argv: string[]; cwd: string }[] {
      const lines = read("calls").split("\n").filter(Boolean);
      writeFileSync(join(root, "calls"), "");
      return lines.map((line) => JSON.parse(line));
    },
  };
}
