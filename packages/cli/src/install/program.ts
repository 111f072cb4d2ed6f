import type { Command } from "commander";
import { example } from "../program-parts.js";
import type { CommonOptions } from "../settings.js";
import type { InstallOptions } from "./install.js";

export function addInstallCommands(plugins: Command): void {
  example(plugins.command("install"), "plugins install ./notes-1.2.0.tgz")
    .description(
      "install or upgrade a plugin in the data directory, and have running hosts load it",
    )
    .argument("<spec>", "an npm NAME or NAME@VERSION, a tarball or its URL, or a git URL[#REF]")
    .option("--allow-scripts", "run the install scripts of the plugin and its dependencies")
    .action(async (spec: string, _, command: Command) => {
      const { install } = await import("./install.js");
      await install(spec, command.optsWithGlobals<InstallOptions>());
    });

  example(plugins.command("uninstall"), "plugins uninstall notes")
    .description("remove an installed plugin; its settings and stored state are kept")
    .argument("<id>")
    .action(async (id: string, _, command: Command) => {
      const { uninstall } = await import("./uninstall.js");
      await uninstall(id, command.optsWithGlobals<CommonOptions>());
    });
}
