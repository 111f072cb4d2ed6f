import { type Command, InvalidArgumentError, Option } from "commander";
import type { RecreateOptions } from "../commands/sandbox.js";
import { example, pluginOption } from "../program-parts.js";
import type { CommonOptions } from "../settings.js";
import type { ExecOptions } from "./exec.js";
import type { RunOptions } from "./session.js";

/** A plugin may have this name too, and then keeps it. */
export const SANDBOX_COMMAND = "sandbox";

/** The sandbox failed, as opposed to the command in it. `env` and `docker run` use it too. */
export const SANDBOX_FAILED = 125;

const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** Whether the exit code is that of a command in a sandbox, so that ours must stand apart. */
export function passesOnExitCode([first, second]: readonly string[]): boolean {
  return first === SANDBOX_COMMAND && (second === "exec" || second === "shell");
}

/** Puts the `--` before the program of `sandbox exec`, so that none of its options is read as ours. */
export function withProgramApart(root: Command, args: string[]): string[] {
  let command = root;
  const options = [...root.options];
  for (let at = 0; at < args.length && args[at] !== "--"; at++) {
    const word = args[at] as string;
    if (word.startsWith("-")) {
      if (options.some(({ long, required }) => long === word && required)) at++;
    } else if (command.name() === "exec" && command.parent?.name() === SANDBOX_COMMAND) {
      return args.toSpliced(at, 0, "--");
    } else {
      const next = command.commands.find((it) => it.name() === word);
      if (!next) break;
      command = next;
      options.push(...next.options);
    }
  }
  return args;
}

export function addSandboxCommands(program: Command): Command {
  const sandbox = example(program.command(SANDBOX_COMMAND), "sandbox exec -- uname -a");
  sandbox.description("run commands in sandboxes, and list or remove them, without a server");

  running(sandbox.command("exec"), "sandbox exec --timeout 5000 -- sh -c 'ls -l | head'")
    .description("run a command in a sandbox, and pass on its output and exit code")
    .argument("<command...>", "the program and its arguments; our options come before it")
    .option("--timeout <ms>", "stop it after this long, and exit with 124", milliseconds)
    .action(async (words: string[], _, command: Command) => {
      const { exec } = await import("./exec.js");
      await exec(words, command.optsWithGlobals<ExecOptions>());
    });

  running(sandbox.command("shell"), "sandbox shell --agent main")
    .description("open an interactive shell in a sandbox")
    .action(async (_, command: Command) => {
      const { shell } = await import("./shell.js");
      await shell(command.optsWithGlobals<RunOptions>());
    });

  managing(sandbox.command("list"), "sandbox list --json")
    .description("list the sandboxes of this data directory")
    .action(async (_, command: Command) => {
      const { list } = await import("../commands/sandbox.js");
      await list(command.optsWithGlobals<CommonOptions>());
    });

  managing(sandbox.command("recreate"), "sandbox recreate --agent main")
    .description("remove sandboxes with their private files; the next use makes new ones")
    .addOption(new Option("--all", "every sandbox").conflicts(["session", "agent"]))
    .addOption(sessionOption("the sandbox of this session").conflicts("agent"))
    .addOption(agentOption("the sandboxes of this agent"))
    .option("--backend <id>", "only those of this backend")
    .option("--force", "forget one even if its backend cannot remove it")
    .action(async (_, command: Command) => {
      const options = command.optsWithGlobals<RecreateOptions>();
      if (!(options.all ?? options.session ?? options.agent)) {
        command.error("error: give one of --all, --session and --agent");
      }
      const { recreate } = await import("../commands/sandbox.js");
      await recreate(options);
    });

  managing(sandbox.command("prune"), "sandbox prune")
    .description("remove the sandboxes that are past their idle or age limit")
    .action(async (_, command: Command) => {
      const { prune } = await import("../commands/sandbox.js");
      await prune(command.optsWithGlobals<CommonOptions>());
    });
  return program;
}

function managing(command: Command, line: string): Command {
  return example(command, line).addOption(pluginOption());
}

function running(command: Command, line: string): Command {
  return managing(command, line)
    .option("--backend <id>", "local, ssh, docker, podman or a plugin's (default: the config's)")
    .addOption(sessionOption("use this session's sandbox (default: main)"))
    .addOption(agentOption("use this agent's sandbox and settings (default: main)"))
    .option("--workdir <dir>", "a directory in the sandbox (default: its workspace)")
    .option(
      "--env <NAME=value>",
      "a variable; NAME alone copies this shell's; repeatable",
      variable,
    );
}

function sessionOption(description: string): Option {
  return new Option("--session <key>", description).argParser(notBlank);
}

function agentOption(description: string): Option {
  return new Option("--agent <id>", description).argParser(notBlank);
}

function notBlank(text: string): string {
  if (text.trim()) return text.trim();
  throw new InvalidArgumentError("It is blank.");
}

function milliseconds(text: string): number {
  const value = Number(text);
  if (Number.isInteger(value) && value > 0 && value <= MAX_TIMEOUT_MS) return value;
  throw new InvalidArgumentError(
    `Give a whole number of milliseconds, from 1 to ${MAX_TIMEOUT_MS}.`,
  );
}

function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, given] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(text) ?? [];
  if (!name) {
    throw new InvalidArgumentError("Write NAME=value, with letters, digits and _ in NAME.");
  }
  const value = given ?? process.env[name];
  if (value === undefined) throw new InvalidArgumentError(`${name} is not set in this shell.`);
  return { ...earlier, [name]: value };
}
