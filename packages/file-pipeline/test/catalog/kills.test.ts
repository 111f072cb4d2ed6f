import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { fileHost, until } from "./support.js";

const STEPS = { upload: ["step"], postSave: ["first", "second"] };

/** Whether a process on the built packages was killed before it had finished. */
async function killedAt(point: string, dir: string): Promise<boolean> {
  const script = fileURLToPath(new URL("children/die.mjs", import.meta.url));
  const child = spawn(process.execPath, [script, dir, point, "a"], { stdio: "inherit" });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [code, signal] = await once(child, "close");
  expect(code ?? signal).toBeOneOf([0, "SIGKILL"]);
  return signal !== null;
}

/** Starts a host on what the kill left, and says what is there once it has recovered. */
async function recovered(dir: string): Promise<"whole" | "nothing"> {
  const host = await fileHost({ dir, ...STEPS });
  const { files } = await host.files.list("ada");
  await until(async () => expect(await host.keysUnder("file-pipeline/intent/")).toEqual([]));
  await until(async () => expect((await host.keysUnder("jobs/")).join()).not.toContain("/job/"));
  const temporary = () =>
    readdirSync(dir, { recursive: true, withFileTypes: true }).filter(
      (entry) => entry.isFile() && entry.parentPath.includes("file-temp"),
    );
  await until(() => expect(temporary()).toEqual([]));
  expect(await host.keysUnder("file-pipeline/path/")).toHaveLength(files.length);
  expect(await host.keysUnder("file-pipeline/object/")).toHaveLength(files.length);
  if (files.length === 0) return "nothing";
  expect(await host.download(files[0])).toBe("the whole file");
  expect((await host.reaches(files[0], "done")).processing.results).toHaveLength(2);
  return "whole";
}

const stored = (dir: string) => readdirSync(join(dir, "disk"));

test.each([
  ["step", "nothing"],
  ["generate", "nothing"],
  ["writing", "nothing"],
  ["written", "nothing"],
  ["first", "whole"],
  ["second", "whole"],
  ["delete", "nothing"],
])("kill -9 in the plugin's %s leaves: %s", async (point, outcome) => {
  const dir = tempDir();
  expect(await killedAt(point, dir)).toBe(true);
  expect(await recovered(dir)).toBe(outcome);
  expect(stored(dir)).toEqual(outcome === "whole" ? ["a"] : []);
});

test("kill -9 after each commit of an upload and its post-save leaves all or nothing", async () => {
  const outcomes: string[] = [];
  for (let dir = tempDir(); await killedAt(`commit ${outcomes.length + 1}`, dir); dir = tempDir()) {
    outcomes.push(await recovered(dir));
    expect(stored(dir)).toEqual(outcomes.at(-1) === "whole" ? ["a"] : []);
  }
  expect(outcomes.join(" ")).toMatch(/^(nothing ){2,}(whole ?){4,}$/);
}, 180_000);

test("recovery never removes bytes that the storage had before the upload", async () => {
  const dir = tempDir({ "disk/a": "precious" });
  expect(await killedAt("beforeWrite", dir)).toBe(true);
  expect(await recovered(dir)).toBe("nothing");
  expect(readFileSync(join(dir, "disk/a"), "utf8")).toBe("precious");
});

test("FP-56 a step that kills every process is given up after five attempts", async () => {
  const dir = tempDir();
  for (let attempt = 1; attempt <= 5; attempt++) expect(await killedAt("first", dir)).toBe(true);
  const host = await fileHost({ dir, ...STEPS });
  const [file] = (await host.files.list("ada")).files;
  expect((await host.reaches(file, "failed", 5)).processing.error.code).toBe("INTERRUPTED");
});
