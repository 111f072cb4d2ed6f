import { type Command, InvalidArgumentError } from "commander";
import { example, pluginOption, remote } from "../program-parts.js";
import type { RemoteOptions } from "../remote.js";
import type { ImportOptions, ListOptions } from "./manage.js";
import type { UploadOptions } from "./upload.js";

export function addFilesCommands(program: Command): Command {
  const files = example(program.command("files"), "files upload photo.jpg");
  files.description("upload, list, delete and import files, on the running host if there is one");

  onAnyHost(files.command("upload"), "files upload photo.jpg scan.png")
    .description("put files through the pipeline, and print their URLs")
    .argument("<path...>")
    .option("--param <name=value>", "a parameter for the upload steps; repeatable", parameters)
    .action(async (paths: string[], _, command: Command) => {
      const { upload } = await import("./upload.js");
      await upload(paths, command.optsWithGlobals<UploadOptions>());
    });

  onAnyHost(files.command("list"), "files list --limit 10")
    .description("list your files, newest first")
    .option("--limit <n>", "how many, at most (default: 50)", wholeNumber)
    .option("--cursor <text>", "go on where an earlier list ended")
    .action(async (_, command: Command) => {
      const { list } = await import("./manage.js");
      await list(command.optsWithGlobals<ListOptions>());
    });

  onAnyHost(files.command("delete"), "files delete ID")
    .description(
      "delete files and their stored bytes, imported ones too, by the ids that list shows",
    )
    .argument("<id...>")
    .action(async (ids: string[], _, command: Command) => {
      const { remove } = await import("./manage.js");
      await remove(ids, command.optsWithGlobals<RemoteOptions>());
    });

  onAnyHost(files.command("import"), "files import local-storage --scope holidays")
    .description(
      "give URLs to a storage's files; none is copied, so deleting one deletes the original",
    )
    .argument("<storage>", "the id of a storage instance")
    .option("--scope <folder>", "only this part of the storage")
    .action(async (storage: string, _, command: Command) => {
      const { importAll } = await import("./manage.js");
      await importAll(storage, command.optsWithGlobals<ImportOptions>());
    });
  return program;
}

function onAnyHost(command: Command, line: string): Command {
  return remote(command, line).addOption(pluginOption().conflicts(["url", "port"]));
}

function parameters(text: string, earlier: [string, string][] = []): [string, string][] {
  const mark = text.indexOf("=");
  if (mark < 1) throw new InvalidArgumentError("Give a name and a value, such as width=800.");
  return [...earlier, [text.slice(0, mark).trim(), text.slice(mark + 1)]];
}

function wholeNumber(text: string): number {
  if (/^\d+$/.test(text.trim()) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a whole number above 0.");
}
