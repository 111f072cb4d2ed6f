import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { dataPaths, type Host, type HostOptions, listPlugins } from "@holdfast/host";
import { HoldfastError, messageOf } from "@holdfast/registry-core";
import type { Command } from "commander";
import { createLog } from "./log.js";
import { offlineSettingsOf } from "./offline-settings.js";
import { keepStdoutForJson, loadEach, withPrivateHost } from "./private-host.js";
import { addBuiltInCommands, emptyProgram } from "./program.js";
import { type CommonOptions, HOST_OPTIONS, settingsOf } from "./settings.js";

const AUTHORS_COMMANDS = new Set(["check", "init", "migrate"]);

interface Owners {
  pluginIds: string[];
  machineOutput: boolean;
}

/** Adds the commands that manifests declare to the help. No plugin code runs. */
export async function describePluginCommands(
  program: Command,
  options: CommonOptions,
): Promise<void> {
  try {
    for (const { enabled, manifest } of await listPlugins(await offlineSettingsOf(options))) {
      for (const { name, description } of (enabled && manifest?.cliCommands) || []) {
        if (program.commands.some((command) => command.name() === name)) continue;
        program.command(name).description(description).helpGroup("Plugin commands:");
      }
    }
  } catch (error) {
    process.stderr.write(`holdfast: plugins' commands are left out. ${messageOf(error)}\n`);
  }
}

/** Whether one of the operator's plugins has this command. Without any, no plugin code runs. */
export async function isPluginsCommand(name: string, options: CommonOptions): Promise<boolean> {
  const settings = { ...(await settingsToAskFor(name, options)), log: () => {} };
  const own = (await listPlugins(settings)).filter((it) => it.enabled && it.origin !== "bundled");
  if (own.length === 0) return false;
  const declared = own.flatMap(({ manifest }) => manifest?.cliCommands ?? []);
  if (declared.some((command) => command.name === name)) return true;

  const isListed = ({ cliCommands }: Host): boolean =>
    cliCommands.list().some(({ path }) => path.length === 1 && path[0] === name);
  const { console: usualConsole } = globalThis;
  keepStdoutForJson();
  try {
    // One that needs its runtime to register gets a second, fuller load.
    let undecided = own.map(({ id }) => id);
    for (const mode of ["cli-metadata", "discovery"] as const) {
      const found = await withPrivateHost({ ...settings, mode }, async (host) => {
        undecided = await loadEach(host, undecided);
        return isListed(host);
      });
      if (found || undecided.length === 0) return found;
    }
    return false;
  } finally {
    globalThis.console = usualConsole;
  }
}

async function settingsToAskFor(name: string, options: CommonOptions): Promise<HostOptions> {
  if (AUTHORS_COMMANDS.has(name)) return offlineSettingsOf(options);
  if (name !== "store") return settingsOf(options);
  // A store made here would let the export of a mistyped --data succeed, with nothing in it.
  const settings = await offlineSettingsOf(options);
  const hasNone = !existsSync(dataPaths(settings.dataDir).store);
  return { ...settings, storeInMemory: settings.storeInMemory || hasNone };
}

/** Runs the command that `words` begin with, or gives `false` if no plugin has it. */
export async function runPluginCommand(
  args: string[],
  words: string[],
  options: CommonOptions,
): Promise<boolean> {
  const settings = settingsOf(options);
  // Before a host is made, so that a mistyped command creates no data directory.
  const enabled = (await listPlugins(settings)).filter((plugin) => plugin.enabled);
  if (enabled.length === 0) return false;

  const declaring = enabled.filter(({ manifest }) =>
    manifest?.cliCommands?.some(({ name }) => name === words[0]),
  );
  const candidates = (declaring.length > 0 ? declaring : enabled).map(({ id }) => id);
  const { pluginIds, machineOutput } = await withPrivateHost(
    { ...settings, mode: "cli-metadata" },
    (host) => findOwners(host, candidates, words),
  );
  if (pluginIds.length === 0) return false;

  const log = createLog({ infoStream: machineOutput ? process.stderr : process.stdout });
  return withPrivateHost({ ...settings, log }, async (host) => {
    const failed = await loadEach(host, pluginIds);
    const broken = declaring.find(({ id }) => failed.includes(id));
    if (broken) {
      const problem = `The command "${words[0]}" needs plugin "${broken.id}", which did not load.`;
      throw new HoldfastError("LOAD_FAILED", problem);
    }
    await host.cliCommands.run(addBuiltInCommands(emptyProgram()), withoutHostOptions(args));
    return true;
  });
}

async function findOwners(host: Host, candidates: string[], words: string[]): Promise<Owners> {
  // One that needs its runtime to register cannot say here whether the command is its own.
  const undecided = await loadEach(host, candidates);
  const owners = host.cliCommands
    .list()
    .filter(({ path }) => path[0] === words[0])
    .map(({ pluginId }) => pluginId);

  const invocation = { argv: process.argv, stdoutIsTTY: process.stdout.isTTY === true };
  return {
    pluginIds: candidates.filter((id) => owners.includes(id) || undecided.includes(id)),
    // Without a descriptor to ask, the safe place for messages is stderr.
    machineOutput:
      owners.length === 0 ||
      (await host.cliCommands.wantsMachineOutput(words[0] ?? "", invocation)),
  };
}

/** `--json` stays, since it is the plugin that has to honour it. */
function withoutHostOptions(args: string[]): string[] {
  const { tokens } = parseArgs({ args, options: HOST_OPTIONS, strict: false, tokens: true });
  const taken = tokens.flatMap((token) => {
    if (token.kind !== "option" || (token.name !== "config" && token.name !== "data")) return [];
    return token.inlineValue ? [token.index] : [token.index, token.index + 1];
  });
  return args.filter((_, index) => !taken.includes(index));
}
