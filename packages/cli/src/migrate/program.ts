import type { Command } from "commander";
import { example } from "../program-parts.js";
import type { MigrateOptions } from "./command.js";

export function addMigrateCommand(program: Command): void {
  example(program.command("migrate"), "migrate ./my-plugin --write")
    .description("move a plugin's deprecated flat calls to their namespaces")
    .argument("<path>", "a plugin's folder, or one file")
    .option("--write", "change the files (default: show a diff)")
    .action(async (path: string, _, command: Command) => {
      const { migrate } = await import("./command.js");
      await migrate(path, command.optsWithGlobals<MigrateOptions>());
    });
}
