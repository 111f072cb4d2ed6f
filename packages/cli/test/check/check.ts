import { join } from "node:path";
import { tempDir } from "../../../../test-support/files.js";
import { BIN, startNode } from "../../../../test-support/holdfast.js";

/** A folder whose plugin `p` has this entry file. */
export function project(source: string, files = {}, manifest = {}) {
  const fields = { id: "p", configSchema: { type: "object" }, ...manifest };
  return tempDir({
    "p/holdfast.plugin.json": JSON.stringify(fields),
    "p/index.ts": source.replace(/^\n/, ""),
    ...files,
  });
}

/** `found` has each finding as `level CODE file:line`. */
export async function check(dir: string, args: string[] = [], env = {}) {
  const line = [BIN, "check", "p", "--json", "--reloads", "3", ...args];
  const { code, stdout } = await startNode(dir, line, env).ended;
  const report = JSON.parse(stdout);
  const found = report.findings?.map(({ level, code: name, file, line: number }) =>
    [level, name, file && `${file.replace(join(dir, "p/"), "")}:${number}`].join(" ").trim(),
  );
  return { code, stdout, report, found };
}
