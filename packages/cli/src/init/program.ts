import type { Command } from "commander";
import { example } from "../program-parts.js";
import type { InitOptions } from "./init.js";

export function addInitCommand(program: Command): Command {
  example(program.command("init"), "init my-plugin")
    .description("make a small TypeScript plugin with a test")
    .argument("[dir]", "made if need be; no file in it is overwritten", ".")
    .option("--id <id>", "the plugin's id (default: from the folder's name)")
    .action(async (dir: string, _, command: Command) => {
      const { init } = await import("./init.js");
      await init(dir, command.optsWithGlobals<InitOptions>());
    });
  return program;
}
