import { type Command, InvalidArgumentError, Option } from "commander";

export function example(command: Command, line: string): Command {
  return command.addHelpText("after", `\nExample:\n  holdfast ${line}`);
}

export function pluginOption(): Option {
  const option = new Option("--plugin <path>", "a plugin, or a folder of plugins; repeatable");
  return option.argParser((path, earlier?: string[]) => [...(earlier ?? []), path]);
}

export function remote(command: Command, line: string): Command {
  return example(command, line)
    .option("--url <url>", "the host's URL (default: the host that uses this data directory)")
    .addOption(portOption("the port of a host on this machine").conflicts("url"));
}

export function portOption(description: string): Option {
  return new Option("--port <n>", description).argParser((text) => {
    if (/^\d+$/.test(text.trim()) && Number(text) <= 65_535) return Number(text);
    throw new InvalidArgumentError("Give a number from 0 to 65535.");
  });
}
