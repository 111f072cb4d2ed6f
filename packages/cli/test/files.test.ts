import { execFileSync } from "node:child_process";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { spawn } from "node-pty";
import { expect, onTestFinished, test } from "vitest";
import { tempDir, writeFiles } from "../../../test-support/files.js";
import {
  BIN,
  configFile,
  eventually,
  holdfast,
  pluginFiles,
  serve,
} from "../../../test-support/holdfast.js";
import { SAMPLES, truncated } from "../../../test-support/images.js";

const ODD_NAME = `Ana's "été" 100%; 写真.PNG`;
const PATHS = [ODD_NAME, "missing.txt", "large.txt", "folder", "broken.png", "folder/notes.txt"];

async function folderOfFiles() {
  const png = await SAMPLES.png.make();
  return tempDir({
    "holdfast.config.json5": "{ files: { limits: { maxUploadBytes: 100000 } } }",
    [ODD_NAME]: png,
    "large.txt": "a".repeat(30e6),
    "broken.png": truncated(png),
    "folder/notes.txt": "my notes",
  });
}

function expectMixedOutcome({ code, stdout, stderr }) {
  const { ok, files, failed } = JSON.parse(stdout);
  expect([code, ok]).toEqual([1, false]);
  expect(files.map((file) => file.originalName)).toEqual([ODD_NAME, "notes.txt"]);
  expect(failed.map(({ path, code }) => [path, code])).toEqual([
    ["missing.txt", "READ_FAILED"],
    ["large.txt", "FILE_TOO_LARGE"],
    ["folder", "READ_FAILED"],
    ["broken.png", "INVALID_IMAGE"],
  ]);
  expect(stderr).toContain("holdfast: missing.txt: There is no such file.");
  return files;
}

test("on a running host, files that fail do not lose the others", async () => {
  const host = await serve(await folderOfFiles());
  const [picture, notes] = expectMixedOutcome(
    await host.run("files", "upload", "--json", ...PATHS),
  );
  expect(await (await fetch(notes.url)).text()).toBe("my notes");
  const converted = await fetch(`${picture.url}?width=10&format=webp`);
  expect(converted.headers.get("content-type")).toBe("image/webp");

  const deleting = await host.run("files", "delete", "unknown", picture.id);
  expect(deleting).toMatchObject({ code: 1, stdout: `Deleted ${picture.id}.\n` });
  const { stdout } = await host.run("files", "list");
  expect(stdout.trim().split("\n").slice(1)).toEqual([expect.stringContaining(notes.url)]);
});

test("with no host, uploads and imports are there for the next one", async () => {
  const dir = await folderOfFiles();
  const [, notes] = expectMixedOutcome(await holdfast(dir, "files", "upload", "--json", ...PATHS));
  writeFiles(dir, { ".holdfast/uploads/old/a b.txt": "from before" });
  expect(await holdfast(dir, "files", "import", "local-storage")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(
      /^Imported 1 file; 2 known already, 0 skipped.\n.*the original.\n$/,
    ),
  });

  const { url } = await serve(dir);
  expect(await (await fetch(url + notes.url)).text()).toBe("my notes");
  expect(await (await fetch(`${url}/api/files/public/old/a%20b.txt`)).text()).toBe("from before");
});

test("a terminal shows progress while a pipe is still being written", async () => {
  const { dir, token } = await serve(tempDir());
  execFileSync("mkfifo", [join(dir, "slow.txt")]);
  const env = { PATH: process.env.PATH, HOME: dir, HOLDFAST_TOKEN: token };
  const terminal = spawn(process.execPath, [BIN, "files", "upload", "slow.txt"], { cwd: dir, env });
  onTestFinished(() => terminal.kill());
  let screen = "";
  terminal.onData((text) => (screen += text));

  const pipe = await open(join(dir, "slow.txt"), "w");
  await pipe.writeFile("a".repeat(2e6));
  await eventually(() => expect(screen).toContain("slow.txt 2.0 MB"));
  await pipe.close();
  const url = await eventually(() => /http:\S+(?=\r\n)/.exec(screen)![0]);
  expect(await (await fetch(url)).text()).toHaveLength(2e6);
});

test("a plugin that has a files command keeps the name", async () => {
  const body = `api.registerCli(
    ({ program }) => void program.command("files").action(() => console.log("my own")),
    { commands: ["files"] },
  );`;
  const dir = tempDir({ ...configFile(), ...pluginFiles("old", body) });
  expect(await holdfast(dir, "files")).toMatchObject({ code: 0, stdout: "my own\n" });
});
