import type { Command } from "commander";
import { example } from "../program-parts.js";
import type { ExportOptions } from "./export.js";
import type { ImportOptions } from "./import.js";

export function addStoreCommands(program: Command): Command {
  const store = example(program.command("store"), "store export backup.tar.gz");
  store.description("back up a deployment, restore it, or move it to another database");

  example(store.command("export"), "store export backup.tar.gz")
    .description("write the records, files, media and uploads to an archive, while hosts run")
    .argument("<file>", "the archive to write; - is stdout")
    .option("--force", "replace the file if it exists")
    .action(async (file: string, _, command: Command) => {
      const { exportArchive } = await import("./export.js");
      await exportArchive(file, command.optsWithGlobals<ExportOptions>());
    });

  example(store.command("import"), "store import backup.tar.gz --config postgres.json5")
    .description("fill the configured store and storage from an archive; the store must be unused")
    .argument("<file>", "the archive to read; - is stdin")
    .option("--without-key", "go on even if the deployment key does not open the secrets")
    .action(async (file: string, _, command: Command) => {
      const { importArchive } = await import("./import.js");
      await importArchive(file, command.optsWithGlobals<ImportOptions>());
    });
  return program;
}
