import { parseArgs } from "node:util";
import { isHoldfastError, messageOf } from "@holdfast/registry-core";
import { type Command, CommanderError } from "commander";
import { print } from "./output.js";
import { createProgram, type ProgramOptions, YIELDING_COMMANDS } from "./program.js";
import { passesOnExitCode, SANDBOX_FAILED, withProgramApart } from "./sandbox/program.js";
import { type CommonOptions, HOST_OPTIONS } from "./settings.js";

/** Runs the `holdfast` command, and ends the process even if a plugin has left a handle open. */
export async function main(args: string[], options: ProgramOptions = {}): Promise<never> {
  // A reader that has gone, such as `head`, is no failure of ours.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

  let program = createProgram(options);
  let line = readLine(withProgramApart(program, args));
  let failureCode = passesOnExitCode(line.words) ? SANDBOX_FAILED : undefined;
  try {
    if (await yieldsToPlugin(line.words, line.options)) {
      program = createProgram(options, line.words[0]);
      line = readLine(args);
      failureCode = undefined;
    }
    await run(program, line.args, line.words, line.options);
  } catch (error) {
    report(error, line.options.json === true);
    if (failureCode && process.exitCode) process.exitCode = failureCode;
  }

  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((flushed) => stream.write("", flushed));
  }
  process.exit();
}

function readLine(args: string[]): { args: string[]; words: string[]; options: CommonOptions } {
  const { values, positionals } = parseArgs({ args, options: HOST_OPTIONS, strict: false });
  return { args, words: positionals, options: values as CommonOptions };
}

async function yieldsToPlugin(words: string[], options: CommonOptions): Promise<boolean> {
  const [word] = words;
  if (word === undefined || !YIELDING_COMMANDS.has(word)) return false;
  if (word === "check") {
    const { isOwnCheck } = await import("./check/owner.js");
    if (await isOwnCheck(words, options)) return false;
  }
  const { isPluginsCommand } = await import("./plugin-commands.js");
  return isPluginsCommand(word, options);
}

async function run(
  program: Command,
  args: string[],
  words: string[],
  options: CommonOptions,
): Promise<void> {
  const asksForRootHelp = words.length === 0 && !args.includes("--version");
  if (asksForRootHelp || (words.length === 1 && words[0] === "help")) {
    const { describePluginCommands } = await import("./plugin-commands.js");
    await describePluginCommands(program, options);
  } else if (namesUnknownCommand(program, words)) {
    const { runPluginCommand } = await import("./plugin-commands.js");
    if (await runPluginCommand(args, words, options)) return;
  }
  await program.parseAsync(args, { from: "user" });
}

function namesUnknownCommand(parent: Command, [word, ...rest]: string[]): boolean {
  if (word === undefined || word === "help" || parent.commands.length === 0) return false;
  const command = parent.commands.find((it) => it.name() === word);
  return !command || namesUnknownCommand(command, rest);
}

function report(error: unknown, json: boolean): void {
  // Commander has printed its own message. A plugin may have brought another copy of it.
  const { code, exitCode } = (error ?? {}) as Partial<CommanderError>;
  if (error instanceof CommanderError || String(code).startsWith("commander.")) {
    process.exitCode = exitCode;
    if (json && exitCode !== 0) printFailure({ code: "USAGE", message: usageProblem(error) });
    return;
  }

  process.exitCode = 1;
  const message = messageOf(error);
  const known = isHoldfastError(error) ? error : undefined;
  if (json) {
    const { code = "FAILED", field, details } = known ?? {};
    printFailure({ code, message, field, details });
  }
  process.stderr.write(`holdfast: ${message}\n`);
}

/** On one line, since the output of `serve --json` is read line by line. */
function printFailure(error: object): void {
  print(JSON.stringify({ ok: false, error }));
}

function usageProblem(error: unknown): string {
  const { code, message } = error as CommanderError;
  return code === "commander.help" ? "A subcommand is missing." : message.replace(/^error: /, "");
}
