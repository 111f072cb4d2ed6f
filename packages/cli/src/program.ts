import type { MediaKind } from "@holdfast/media-generation";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import packageJson from "../package.json" with { type: "json" };
import { addCheckCommand } from "./check/program.js";
import type { GenerateOptions } from "./commands/generate.js";
import type { ServeOptions } from "./commands/serve.js";
import type { SpeakOptions } from "./commands/speak.js";
import { addFilesCommands } from "./files/program.js";
import { addInitCommand } from "./init/program.js";
import { addInstallCommands } from "./install/program.js";
import { addMigrateCommand } from "./migrate/program.js";
import { addPreviewsCommands } from "./previews/program.js";
import { example, pluginOption, portOption, remote } from "./program-parts.js";
import type { RemoteOptions } from "./remote.js";
import { addSandboxCommands, SANDBOX_COMMAND } from "./sandbox/program.js";
import { addSecretsCommands } from "./secrets-program.js";
import type { CommonOptions } from "./settings.js";
import { addStoreCommands } from "./store/program.js";

export interface ProgramOptions {
  /** Printed once `serve` is ready. */
  banner?: string;
}

export const { version } = packageJson;

/** A plugin may have one of these names too, and then keeps it. */
export const YIELDING_COMMANDS: ReadonlyMap<string, (program: Command) => unknown> = new Map([
  [SANDBOX_COMMAND, addSandboxCommands],
  ["files", addFilesCommands],
  ["secrets", addSecretsCommands],
  ["previews", addPreviewsCommands],
  ["init", addInitCommand],
  ["check", addCheckCommand],
  ["migrate", addMigrateCommand],
  ["store", addStoreCommands],
]);

export function createProgram(options: ProgramOptions = {}, yielded?: string): Command {
  const program = emptyProgram()
    .description("A plugin host that replaces plugins without dropping a call.")
    .version(version, "--version")
    .option("--config <file>", "the JSON5 config (default: holdfast.config.json5)")
    .option("--data <dir>", "the data directory (default: .holdfast beside the config)")
    .option("--json", "print JSON")
    .configureHelp({ showGlobalOptions: true });
  addBuiltInCommands(example(program, "serve --plugin ./my-plugin --watch"), options);
  for (const [name, add] of YIELDING_COMMANDS) if (name !== yielded) add(program);
  return program;
}

/** Without the common options, which would hide a plugin command's own. */
export function emptyProgram(): Command {
  return new Command("holdfast").exitOverride();
}

/** Those whose names no plugin may take. Each loads its code only when it runs. */
export function addBuiltInCommands(program: Command, { banner }: ProgramOptions = {}): Command {
  example(program.command("serve"), "serve --plugin ./my-plugin --watch")
    .description("run the host")
    .addOption(portOption("the port to listen on; 0 picks a free one (default: 18789)"))
    .addOption(pluginOption())
    .option("--watch", "reload a plugin or the config when its files change")
    .option("--sign-in-link", "print the URL with the token in it (default: on a terminal)")
    .option("--no-sign-in-link", "never print the token")
    .action(async (_, command: Command) => {
      const { serve } = await import("./commands/serve.js");
      await serve({ ...command.optsWithGlobals<ServeOptions>(), banner });
    });

  remote(program.command("dashboard"), "dashboard")
    .description("print a link that opens the running host's dashboard, signed in")
    .action(async (_, command: Command) => {
      const { dashboard } = await import("./commands/dashboard.js");
      await dashboard(command.optsWithGlobals<RemoteOptions>());
    });

  remote(program.command("call"), `call tools.invoke '{"name":"note_list"}'`)
    .description("call a method of the running host")
    .argument("<method>")
    .argument("[params]", "a JSON or JSON5 object")
    .action(async (method: string, params: string | undefined, _, command: Command) => {
      const { call } = await import("./commands/call.js");
      await call(method, params, command.optsWithGlobals<RemoteOptions>());
    });

  remote(program.command("holds"), "holds --json")
    .description("list each generation and the work that keeps it alive")
    .action(async (_, command: Command) => {
      const { holds } = await import("./commands/holds.js");
      await holds(command.optsWithGlobals<RemoteOptions>());
    });

  remote(program.command("explain"), "explain")
    .description("show what each policy and hook did in a tool call or a run")
    .argument("[id]", "the trace or the run to show (default: the latest ones)")
    .action(async (id: string | undefined, _, command: Command) => {
      const { explain } = await import("./commands/explain.js");
      await explain(id, command.optsWithGlobals<RemoteOptions>());
    });

  addPluginsCommands(program);

  remote(program.command("mcp"), "mcp --config /path/to/holdfast.config.json5")
    .description("offer the plugins' tools to an MCP client, on stdin and stdout")
    .addOption(pluginOption().conflicts(["url", "port"]))
    .option("--watch", "if it starts a host of its own, reload what changes on disk")
    .action(async (_, command: Command) => {
      const { mcp } = await import("./commands/mcp.js");
      await mcp(command.optsWithGlobals<RemoteOptions>());
    });

  addSpeakCommand(program);
  addGenerateCommand(program);

  example(program.command("doctor"), "doctor --config holdfast.config.json5")
    .description("check the config, the data directory and every plugin, without a server")
    .addOption(pluginOption())
    .action(async (_, command: Command) => {
      const { doctor } = await import("./commands/doctor.js");
      await doctor(command.optsWithGlobals<CommonOptions>());
    });
  return program;
}

function addSpeakCommand(program: Command): void {
  const listing = new Option("--list-voices", "list the voices, and speak nothing");
  example(program.command("speak"), 'speak "Hello" --out hello.wav')
    .description("speak a text into an audio file, without a server")
    .argument("[text]", "put -- before one that starts with a dash (default: --file, or stdin)")
    .option("--out <file>", "a .wav, .mp3, .opus, .ogg, .flac, .m4a or .aac; - is WAV on stdout")
    .option("--file <file>", "a text file to speak")
    .option("--provider <id>", "use this one, and no fallback")
    .option("--voice <id>", "one of the provider's voices")
    .addOption(listing.conflicts(["out", "file", "voice"]))
    .addOption(pluginOption())
    .showHelpAfterError('Quote the text, and if it starts with a dash, put it last, after "--".')
    .action(async (text: string | undefined, _, command: Command) => {
      const { speak } = await import("./commands/speak.js");
      await speak(text, command.optsWithGlobals<SpeakOptions>());
    });
}

function addGenerateCommand(program: Command): void {
  const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  remote(program.command("generate"), 'generate image "a lighthouse at dusk" --out lighthouse.png')
    .description("make an image, music or a video, on the running host if there is one")
    .addArgument(new Argument("<kind>").choices(["image", "music", "video"]))
    .argument("<prompt>", "put -- before one that starts with a dash")
    .option("--out <file>", "where to copy the result (default: only the host's media folder)")
    .option("--model <provider/model>", "use this one, and no fallback")
    .option("--image <file>", "a reference image, or its URL; repeatable", repeated)
    .option("--count <n>", "how many images", positiveNumber)
    .option("--size <WxH>", "such as 1024x1024")
    .option("--aspect-ratio <W:H>", "such as 16:9")
    .option("--duration <seconds>", "of music or video", positiveNumber)
    .option("--args <json>", "more of the tool's parameters, as a JSON or JSON5 object")
    .addOption(pluginOption().conflicts(["url", "port"]))
    .action(async (kind: MediaKind, prompt: string, _, command: Command) => {
      const { generate } = await import("./commands/generate.js");
      await generate(kind, prompt, command.optsWithGlobals<GenerateOptions>());
    });
}

function positiveNumber(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.");
}

function addPluginsCommands(program: Command): void {
  const plugins = example(program.command("plugins"), "plugins list");
  plugins.description("list, install, reload, enable, disable and inspect plugins");

  remote(plugins.command("list"), "plugins list")
    .description("list the running host's plugins with their diagnostics")
    .action(async (_, command: Command) => {
      const { list } = await import("./commands/plugins.js");
      await list(command.optsWithGlobals<RemoteOptions>());
    });

  remote(plugins.command("reload"), "plugins reload notes")
    .description("replace plugins with what their files and the config say now")
    .argument("<id...>")
    .action(async (ids: string[], _, command: Command) => {
      const { reload } = await import("./commands/plugins.js");
      await reload(ids, command.optsWithGlobals<RemoteOptions>());
    });

  for (const verb of ["enable", "disable"]) {
    remote(plugins.command(verb), `plugins ${verb} notes`)
      .description(`${verb} a plugin, now and after restarts`)
      .argument("<id>")
      .action(async (id: string, _, command: Command) => {
        const { setEnabled } = await import("./commands/plugins.js");
        await setEnabled(id, verb === "enable", command.optsWithGlobals<RemoteOptions>());
      });
  }

  addInstallCommands(plugins);

  example(plugins.command("inspect"), "plugins inspect ./my-plugin")
    .description("load one plugin privately and show what it registers")
    .argument("<path>")
    .action(async (path: string, _, command: Command) => {
      const { inspect } = await import("./commands/inspect.js");
      await inspect(path, command.optsWithGlobals<CommonOptions>());
    });
}

/** Every command's whole path, such as `plugins list`. */
export function commandPaths(parent: Command = createProgram()): string[] {
  const paths = parent.commands.flatMap((command) => [
    command.name(),
    ...commandPaths(command).map((path) => `${command.name()} ${path}`),
  ]);
  return paths.length > 0 ? [...paths, "help"] : [];
}

/** The paths that plugins are refused. */
export function reservedPaths(): string[] {
  return commandPaths().filter((path) => !YIELDING_COMMANDS.has(path.split(" ")[0] ?? ""));
}
