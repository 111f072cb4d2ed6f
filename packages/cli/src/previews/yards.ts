import type { Yard } from "@holdfast/previews";
import { print, printJson, printTable } from "../output.js";
import { yardIdOf } from "./arguments.js";
import { withPreviews, type WorkspaceOptions } from "./session.js";

export async function list(options: WorkspaceOptions): Promise<void> {
  const { workspace, json } = options;
  const yards = await withPreviews(options, (previews) => previews.yards.list({ workspace }));
  if (json) return printJson({ yards });
  if (yards.length === 0) return print("There are no Yards. Add one under previews.yards.");
  printTable([["YARD", "ROLE"], ...yards.map((yard) => [yard.id, roleOf(yard)])]);
}

function roleOf({ ephemeral, primary }: Yard): string {
  if (ephemeral) return "fork (ephemeral)";
  return primary ? "source (primary)" : "source";
}

export async function promote(typed: string, options: WorkspaceOptions): Promise<void> {
  const { workspace, json } = options;
  const id = yardIdOf(typed);
  const yard = await withPreviews(options, ({ yards }) => yards.promote(id, { workspace }));
  if (json) printJson(yard);
  else print(`${yard.id} is now the primary Yard of workspace "${yard.workspace}".`);
}

export async function usage(options: WorkspaceOptions): Promise<void> {
  const { workspace, json } = options;
  const reading = await withPreviews(options, ({ yards }) => yards.usage({ workspace }));
  if (json) printJson(reading);
  else print(`${reading.meter}: ${reading.current} now, ${reading.created} created in all.`);
}
