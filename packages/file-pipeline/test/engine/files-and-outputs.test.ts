import { spawnSync } from "node:child_process";
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deferred, thisProcess } from "@holdfast/registry-core";
import { expect, test, vi } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { hugePng, phonePhoto, SAMPLES, truncated } from "../../../../test-support/images.js";
import { AT_ONCE, Gate, MAX_WAITING } from "../../src/io/gate.js";
import { tempName } from "../../src/io/leftovers.js";
import { engineHost, PASS, read, replaced, REQUEST, streamOf } from "./support.js";

const MISUSE = { code: "PLUGIN_OUTPUT" };

test("FP-25 FP-26 FP-33 a file shows no path, is read-only, and each read starts at 0", async () => {
  const host = await engineHost();
  const content = "0123456789".repeat(60_000);
  expect.assertions(3);
  await host.process(async ({ file }) => {
    expect(Object.keys(file)).toEqual(["metadata", "openRead", "readAll"]);
    expect(() => (file.metadata.width = 1)).toThrow(TypeError);
    await (await file.openRead()).getReader().read();
    expect((await read(file)) === content).toBe(true);
    return PASS;
  }, content);
});

test("FP-27 FP-28 only process makes outputs, which are files with an opaque handle", async () => {
  const host = await engineHost();
  expect.assertions(5);
  const step = await host.add("upload", {
    async check(input) {
      expect(input).not.toHaveProperty("createOutput");
      return { status: "applicable" };
    },
    async process(input) {
      const { output } = await replaced(input, "new");
      expect(output.handle).toMatch(/^[\w-]+$/);
      expect(host.temporary().join()).not.toContain(output.handle);
      expect(() => (output.handle = "other")).toThrow(TypeError);
      expect([await read(output), output.metadata.byteSize]).toEqual(["new", 3]);
      return PASS;
    },
  });
  await host.upload([step]);
});

const replace = (output) => ({ status: "replace", output });

test.each([
  [
    "FP-29 FP-32 a second write",
    async (input) => (await replaced(input, "a")).output.write(streamOf("b")),
  ],
  ["FP-30 a made-up output", async () => replace({ handle: "mine" })],
  ["FP-30 the input as output", async ({ file }) => replace(file)],
  ["FP-32 a copy", async (input) => replace({ ...(await replaced(input, "a")).output })],
  ["FP-36 an unwritten output", async (input) => replace(await input.createOutput())],
  [
    "FP-29 a write of no stream",
    async (input) => (await input.createOutput()).write(Buffer.from("a")),
  ],
  [
    "FP-29 a write that was not awaited",
    async (input) => {
      const output = await input.createOutput();
      void output.write(new ReadableStream());
      return replace(output);
    },
  ],
])("%s gives PLUGIN_OUTPUT, and leaves no file (FP-36)", async (_title, process) => {
  const host = await engineHost();
  await expect(host.process(process)).rejects.toMatchObject(MISUSE);
  expect(host.temporary()).toEqual([]);
});

test("FP-31 FP-32 FP-33 nothing that a call was given works after it", async () => {
  const host = await engineHost();
  let kept;
  const keeper = await host.add("upload", {
    async process(input) {
      const { output } = await replaced(input, "a");
      kept = {
        ...input,
        output,
        blank: await input.createOutput(),
        open: await input.file.openRead(),
      };
      return PASS;
    },
  });
  const lateUses = [];
  const user = await host.add("upload", {
    async process() {
      const { file, output, blank, open, createOutput } = kept;
      const uses = [file.openRead(), output.openRead(), blank.write(streamOf("b"))];
      lateUses.push(
        ...(await Promise.allSettled([...uses, open.getReader().read(), createOutput()])),
      );
      return replace(output);
    },
  });
  await expect(host.upload([keeper, user])).rejects.toThrow(/this call did not create/);
  expect(lateUses).toMatchObject(Array.from({ length: 5 }, () => ({ reason: MISUSE })));
});

test("FP-33 FP-36 IS-58 a cancelled call's streams fail, and its files stay until it settles", async () => {
  const host = await engineHost();
  const [controller, reached, finish] = [new AbortController(), deferred(), deferred()];
  const step = await host.add("upload", {
    async process(input, { organization }) {
      const result = await replaced(input, "new");
      reached.resolve({ file: input.file, open: await input.file.openRead(), organization });
      await finish.promise;
      return result;
    },
  });
  const uploading = host.upload([step], "a", { ...REQUEST, signal: controller.signal });
  const { file, open, organization } = await reached.promise;
  controller.abort(new Error("Left."));
  await expect(uploading).rejects.toMatchObject({ code: "CANCELLED" });
  await expect(open.getReader().read()).rejects.toThrow("Left.");
  await expect(file.openRead()).rejects.toThrow("Left.");
  await expect(organization.listTags()).rejects.toMatchObject({ code: "SCOPE_CLOSED" });
  expect(host.temporary()).toHaveLength(2);
  finish.resolve();
  await vi.waitFor(() => expect(host.temporary()).toEqual([]), 20_000);
});

test("FP-34 the host detects a replacement, and refuses a bad one", async () => {
  const host = await engineHost({ maxDimension: 100, maxPixels: 10_000 });
  const png = await SAMPLES.png.make();
  const replacing = (bytes) => host.process((input) => replaced(input, bytes), png);
  const { metadata } = await replacing(await phonePhoto(6));
  expect(metadata).toMatchObject({ mimeType: "image/jpeg", width: 48, height: 64 });
  for (const bytes of ["not an image", "", truncated(png), hugePng({ width: 200, height: 200 })]) {
    await expect(replacing(bytes)).rejects.toMatchObject({ code: "INVALID_IMAGE" });
  }
  await replacing(hugePng({ width: 100, height: 1 }));
  await expect(replacing(hugePng({ width: 1, height: 101 }))).rejects.toMatchObject({
    code: "INVALID_PARAMS",
  });
  expect(host.temporary()).toEqual([]);
});

test("FP-35 a step is told the limits", async () => {
  const process = vi.fn(async (_input) => PASS);
  await (await engineHost()).process(process);
  expect(process.mock.calls[0][0].limits).toEqual({ maxDimension: 8192, maxPixels: 40_000_000 });
});

test("FP-35 an output past the limit is refused by name, however the plugin wraps that", async () => {
  const host = await engineHost({ maxUploadBytes: 10 });
  await host.process((input) => replaced(input, "x".repeat(10)));
  const wrapping = (input) =>
    replaced(input, "x".repeat(11)).catch(() => Promise.reject(new Error("No.")));
  await expect(host.process(wrapping)).rejects.toMatchObject({ code: "FILE_TOO_LARGE" });
});

test("FP-35 temporary files share one budget, which their removal gives back", async () => {
  const host = await engineHost({ maxTempBytes: 10 });
  const first = await host.receive("123456");
  const full = { code: "TEMP_SPACE_FULL", retryable: true };
  await expect(host.receive("12345")).rejects.toMatchObject(full);
  await expect(host.process((input) => replaced(input, "123"), "12")).rejects.toMatchObject(full);
  await Promise.all([first.release(), first.release()]);
  await using _all = await host.receive("1234567890");
  await expect(host.receive("1")).rejects.toMatchObject(full);
});

test("FP-36 files left by a dead process are cleared, and no others", async () => {
  const dataDir = tempDir();
  const self = thisProcess();
  const elsewhere = { machine: "another", pid: 1 };
  const twoDays = 2 * 24 * 3600;
  mkdirSync(join(dataDir, "temp"));
  function leave(name: string, ageSeconds = 0) {
    const [path, time] = [join(dataDir, "temp", name), Date.now() / 1000 - ageSeconds];
    writeFileSync(path, "left");
    utimesSync(path, time, time);
    return name;
  }
  leave(tempName({ ...self, pid: spawnSync(process.execPath, ["-v"]).pid }));
  leave(tempName(self), twoDays);
  leave(tempName(elsewhere), twoDays);
  const kept = [
    leave(tempName({ ...self, pid: process.ppid }), twoDays),
    leave(tempName(self)),
    leave(tempName(elsewhere)),
    leave("notes.txt", twoDays),
  ];
  const host = await engineHost({}, dataDir);
  await host.engine.close();
  expect(host.temporary().sort()).toEqual(kept.sort());
});

test("an instance processes a few files at once, and delays no other instance", async () => {
  const host = await engineHost();
  const finish = deferred<object>();
  const check = vi.fn(async () => ({ status: "applicable" }));
  const process = vi.fn(() => finish.promise);
  const step = await host.add("upload", { check, process });
  const uploads = Array.from({ length: 20 }, () => host.upload([step]));
  await vi.waitFor(() => expect(check).toHaveBeenCalledTimes(20), 20_000);
  await host.process(async () => PASS);
  expect(process).toHaveBeenCalledTimes(AT_ONCE);
  finish.resolve(PASS);
  await Promise.all(uploads);
  expect(process).toHaveBeenCalledTimes(20);
});

test("past the queue's limit a file is refused retryably, and a cancelled one makes room", async () => {
  const [gate, finish, controller] = [new Gate("here"), deferred(), new AbortController()];
  const enter = (signal?) => gate.run(signal, () => finish.promise);
  const tasks = Array.from({ length: AT_ONCE + MAX_WAITING - 1 }, () => enter());
  const leaving = enter(controller.signal);
  await expect(enter()).rejects.toMatchObject({ code: "BUSY", retryable: true });
  controller.abort(new Error("Left."));
  await expect(leaving).rejects.toThrow("Left.");
  tasks.push(enter());
  finish.resolve();
  await Promise.all(tasks);
  expect(gate.isIdle).toBe(true);
});
