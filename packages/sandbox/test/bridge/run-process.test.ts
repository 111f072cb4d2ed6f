import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { shellCommand, shellQuote } from "../../src/shell/quote.js";
import { runProcess } from "../../src/shell/run-process.js";
import { ODD_TEXTS, PATIENTLY, runShell, sleepers, SYSTEM_ENV as env } from "./support.js";

test("quoted words reach a program byte for byte", async () => {
  const words = [...ODD_TEXTS, ""];
  const { stdout } = await runShell({ script: shellCommand(["printf", "%s\\0", ...words]) });
  expect(stdout.toString().split("\0").slice(0, -1)).toEqual(words);
  expect(() => shellQuote("a\0b")).toThrow("NUL");
});

test("SB-37 output is byte-exact, from a buffer or a stream", async () => {
  const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 256));
  for (const stdin of [bytes, Readable.from([bytes])]) {
    expect((await runProcess({ argv: ["cat"], env, stdin })).stdout.equals(bytes)).toBe(true);
  }
});

test("SB-37 a failure carries its code and output, unless it is allowed", async () => {
  const argv = ["sh", "-c", "printf out; echo ' why ' >&2; exit 3"];
  const result = { code: 3, stdout: Buffer.from("out"), stderr: Buffer.from(" why \n") };
  await expect(runProcess({ argv, env })).rejects.toMatchObject({ message: "why", ...result });
  await expect(runProcess({ argv, env, formatFailure: (_, code) => `no ${code}` })).rejects.toThrow(
    "no 3",
  );
  expect(await runProcess({ argv, env, allowFailure: true })).toEqual(result);
  expect((await runShell({ script: "kill -9 $$", allowFailure: true })).code).toBe(137);
});

test("SB-37 output past 100 MiB ends the program", async () => {
  await expect(runProcess({ argv: ["cat", "/dev/zero"], env })).rejects.toMatchObject({
    code: "SANDBOX_OUTPUT_TOO_LARGE",
  });
});

test("SB-37 an abort gives AbortError, once the program is gone", async () => {
  const { sleep, alive } = sleepers();
  const stop = new AbortController();
  const running = runShell({ script: `trap '' TERM; exec ${sleep}`, signal: stop.signal });
  await expect.poll(alive, PATIENTLY).toHaveLength(1);
  stop.abort("any reason");
  await expect(running).rejects.toMatchObject({ name: "AbortError" });
  expect(alive()).toEqual([]);
});

test("SB-37 an empty argv, a missing program and a missing directory are each named", async () => {
  await expect(runProcess({ argv: [], env })).rejects.toThrow("argv is empty");
  await expect(runProcess({ argv: ["no-such-program"], env })).rejects.toThrow(
    '"no-such-program" was not found',
  );
  await expect(runProcess({ argv: ["true"], env, cwd: "/no/such" })).rejects.toThrow(
    "/no/such: there is no such directory",
  );
});

test("an input stream that fails is not taken for a complete one", async () => {
  const stdin = new Readable({ read: () => stdin.destroy(new Error("disk gone")) });
  await expect(runProcess({ argv: ["cat"], env, stdin })).rejects.toThrow("disk gone");
});
