import { type Command, Option } from "commander";

export function example(command: Command, line: string): Command {
  return command.addHelpText("after", `\nExample:\n  holdfast ${line}`);
}

export function pluginOption(): Option {
  const option = new Option("--plugin <path>", "a plugin, or a folder of plugins; repeatable");
  return option.argParser((path, earlier?: string[]) => [...(earlier ?? []), path]);
}
