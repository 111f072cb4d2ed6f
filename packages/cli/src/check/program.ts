import { type Command, InvalidArgumentError } from "commander";
import { example } from "../program-parts.js";
import type { CheckOptions } from "./check.js";

export function addCheckCommand(program: Command): Command {
  example(program.command("check"), "check ./my-plugin --config holdfast.config.json5")
    .summary("find what a plugin lacks, gets wrong or leaves behind")
    .description(
      "Read a plugin's source, then load, reload, disable and shut it down in a process of its " +
        "own, with a throwaway HOME. It gets its settings and grants only from --config.",
    )
    .argument("<path>", "the plugin's folder")
    // The common option has a default, and this command reads no config that is not named.
    .configureHelp({ showGlobalOptions: false })
    .option("--config <file>", "the JSON5 config with its settings and grants (default: none)")
    .option("--data <dir>", "ignored: the plugin gets a throwaway one")
    .option("--json", "print JSON")
    .option("--static", "only read the source, and run none of it")
    .option("--reloads <n>", "how often to reload it", between(3, 1000), 5)
    .option("--timeout <seconds>", "how long one step may take", between(1, 3600), 45)
    .action(async (path: string, _, command: Command) => {
      const { check } = await import("./check.js");
      await check(path, command.optsWithGlobals<CheckOptions>());
    });
  return program;
}

function between(least: number, most: number): (text: string) => number {
  return (text) => {
    const number = Number(text);
    if (Number.isInteger(number) && number >= least && number <= most) return number;
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}
