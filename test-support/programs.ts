import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import type { TestContext } from "vitest";

/**
 * Gives the path of a system program. If it is missing the test is skipped, with the command that
 * installs it; under `CI=true` the test fails instead. `source` is its Debian package, or the command.
 */
export function needProgram(
  context: Pick<TestContext, "skip">,
  program: string,
  source: string | { install: string } = program,
): string {
  const path = (process.env.PATH ?? "")
    .split(delimiter)
    .map((dir) => join(dir, program))
    .find(isExecutable);
  if (path) return path;

  const install = typeof source === "string" ? `sudo apt-get install ${source}` : source.install;
  const reason = `${program} is missing. Install it with: ${install}`;
  if (process.env.CI === "true") throw new Error(reason);
  return context.skip(reason);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
