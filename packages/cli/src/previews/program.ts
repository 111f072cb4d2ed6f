import { type Command, Option } from "commander";
import { example } from "../program-parts.js";
import type { CommonOptions } from "../settings.js";
import type { PullOptions } from "./arguments.js";
import type { KeyOptions } from "./keys.js";
import type { OpenOptions } from "./open.js";
import type { WorkspaceOptions } from "./session.js";
import type { SweepOptions } from "./reap.js";

const PULL = "--repo acme/shop --number 7";
const OPEN = `previews open --source shop.sqlite ${PULL} --redact email,phone`;

export function addPreviewsCommands(program: Command): Command {
  const previews = example(hidingPasswords(program.command("previews")), OPEN);
  previews.description("give pull requests sampled, redacted forks of a database");
  addOpenCommand(previews);
  addReadingCommands(previews);
  addReapingCommands(previews);
  addYardCommands(previews);
  addKeyCommands(previews);
  addWorkspaceCommands(previews);
  return program;
}

function addOpenCommand(previews: Command): void {
  const sourceEnv = new Option("--source-env <NAME>", "a variable that holds the source's URL");
  const yard = new Option("--yard <id>", "a Yard of the config (default: the primary one)");
  const forkServerEnv = new Option("--fork-server-env <NAME>", "a variable that holds that URL");
  ofPull(previews.command("open"), OPEN)
    .description("fork a source for a pull request, or move its preview's deadline")
    .option("--source <file|url>", "a SQLite file, a postgres:// URL or a document collection")
    .addOption(sourceEnv.conflicts("source"))
    .addOption(yard.conflicts(["source", "sourceEnv"]))
    .option("--redact <fields...>", "such as email,users.phone (default: participantDids)")
    .option("--sample-rate <rate>", "the share of rows to draw, as 0.1 or 10% (default: 0.25)")
    .option("--ttl-hours <hours>", "how long it lives, at most 336 (default: 72)")
    .option("--fork-server <url>", "the PostgreSQL server for the fork (default: the source's)")
    .addOption(forkServerEnv.conflicts("forkServer"))
    .option("--dry-run", "show the plan, and make nothing")
    .action(async (_, command: Command) => {
      const { open } = await import("./open.js");
      await open(command.optsWithGlobals<OpenOptions>());
    });
}

function addReadingCommands(previews: Command): void {
  ofPull(previews.command("get"), `previews get ${PULL}`)
    .description("print the location of a live preview's fork")
    .action(async (_, command: Command) => {
      const { get } = await import("./read.js");
      await get(command.optsWithGlobals<PullOptions>());
    });

  inWorkspace(previews.command("list"), "previews list")
    .description("list the live previews, and those reaped in the last 7 days")
    .action(async (_, command: Command) => {
      const { list } = await import("./read.js");
      await list(command.optsWithGlobals<WorkspaceOptions>());
    });

  inWorkspace(previews.command("status"), "previews status --json")
    .description("count the previews")
    .action(async (_, command: Command) => {
      const { status } = await import("./read.js");
      await status(command.optsWithGlobals<WorkspaceOptions>());
    });
}

function addReapingCommands(previews: Command): void {
  ofPull(previews.command("close"), `previews close ${PULL}`)
    .description("remove a pull request's preview with its fork")
    .action(async (_, command: Command) => {
      const { close } = await import("./reap.js");
      await close(command.optsWithGlobals<PullOptions>());
    });

  inWorkspace(previews.command("sweep"), "previews sweep --state acme/shop#7=merged", "all")
    .description("remove the previews that have expired, or whose pull requests are closed")
    .option("--state <key=state...>", "a pull request that is open, closed or merged")
    .option("--states <file>", "a JSON object of such states by key; - is stdin")
    .action(async (_, command: Command) => {
      const { sweep } = await import("./reap.js");
      await sweep(command.optsWithGlobals<SweepOptions>());
    });

  example(previews.command("forget"), "previews forget yard_8a1c")
    .description("give up on a fork that sweeps cannot remove, as when its server is gone")
    .argument("<yard>", "as a failed sweep names it")
    .action(async (yardId: string, _, command: Command) => {
      const { forget } = await import("./reap.js");
      await forget(yardId, command.optsWithGlobals<CommonOptions>());
    });
}

function addYardCommands(previews: Command): void {
  inWorkspace(previews.command("yards"), "previews yards")
    .description("list the config's Yards and the live forks")
    .action(async (_, command: Command) => {
      const { list } = await import("./yards.js");
      await list(command.optsWithGlobals<WorkspaceOptions>());
    });

  inWorkspace(previews.command("promote"), "previews promote shop")
    .description("make a Yard the source of previews that name none; a fork is refused")
    .argument("<yard>")
    .action(async (yard: string, _, command: Command) => {
      const { promote } = await import("./yards.js");
      await promote(yard, command.optsWithGlobals<WorkspaceOptions>());
    });

  inWorkspace(previews.command("usage"), "previews usage")
    .description("read the meter of Yards, forks included")
    .action(async (_, command: Command) => {
      const { usage } = await import("./yards.js");
      await usage(command.optsWithGlobals<WorkspaceOptions>());
    });
}

function addKeyCommands(previews: Command): void {
  const keys = example(previews.command("keys"), "previews keys create --label ci");
  keys.description("make, list and revoke the API keys of the REST routes");

  inWorkspace(keys.command("create"), "previews keys create --label ci")
    .description("make a key, and print it this once")
    .option("--label <text>", "what it is for")
    .action(async (_, command: Command) => {
      const { createKey } = await import("./keys.js");
      await createKey(command.optsWithGlobals<KeyOptions>());
    });

  inWorkspace(keys.command("list"), "previews keys list", "all")
    .description("list the keys by id")
    .action(async (_, command: Command) => {
      const { listKeys } = await import("./keys.js");
      await listKeys(command.optsWithGlobals<WorkspaceOptions>());
    });

  example(keys.command("revoke"), "previews keys revoke ID")
    .description("stop a key from working, at once")
    .argument("<id>", "as the list shows it")
    .action(async (id: string, _, command: Command) => {
      const { revokeKey } = await import("./keys.js");
      await revokeKey(id, command.optsWithGlobals<WorkspaceOptions>());
    });
}

function addWorkspaceCommands(previews: Command): void {
  const workspaces = example(previews.command("workspaces"), "previews workspaces list");
  workspaces.description("make and list workspaces, which keep teams' previews apart");

  example(workspaces.command("create"), "previews workspaces create payments")
    .description("make a workspace, unless it exists")
    .argument("<name>")
    .action(async (name: string, _, command: Command) => {
      const { createWorkspace } = await import("./keys.js");
      await createWorkspace(name, command.optsWithGlobals<WorkspaceOptions>());
    });

  example(workspaces.command("list"), "previews workspaces list")
    .description("list the workspaces")
    .action(async (_, command: Command) => {
      const { listWorkspaces } = await import("./keys.js");
      await listWorkspaces(command.optsWithGlobals<WorkspaceOptions>());
    });
}

function inWorkspace(command: Command, line: string, byDefault = '"default"'): Command {
  const description = `the workspace (default: ${byDefault})`;
  return example(command, line).option("--workspace <name>", description);
}

function ofPull(command: Command, line: string): Command {
  command
    .requiredOption("--repo <owner/name>", "the pull request's repository")
    .requiredOption("--number <n>", "its number");
  return inWorkspace(command, line);
}

/** Commander repeats a word that it does not know, which may be `--sorce=URL`. */
function hidingPasswords(command: Command): Command {
  const hidden = (text: string): string =>
    text.replace(/(:\/\/[^:/]*:).*@/, "$1***@").replace(/(password=)[^&\s']+/gi, "$1***");
  return command
    .configureOutput({ outputError: (text, write) => write(hidden(text)) })
    .exitOverride((error) => {
      error.message = hidden(error.message);
      throw error;
    });
}
