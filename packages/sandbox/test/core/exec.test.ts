import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Writable } from "node:stream";
import { deferred } from "@holdfast/registry-core";
import { expect, onTestFinished, test, vi } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { needProgram } from "../../../../test-support/programs.js";
import { isAlive, startBlocked } from "./commands.js";
import { collector, run, sandboxHost, shellBackend } from "./support.js";

async function opened(backendOptions, hostOptions) {
  const host = await sandboxHost({ settings: { workspaceAccess: "rw" }, ...hostOptions });
  const backend = shellBackend(backendOptions);
  await host.register(backend);
  const box = await host.service.open();
  onTestFinished(() => box.close());
  const ran = () => existsSync(join(host.workspaceDir, "ran"));
  return { ...host, backend, box, ran };
}

const stopsWith = (terminate) => ({ prepareProcessCleanup: (env) => ({ env, terminate }) });

test("SB-4 the transport gets exactly the spec's argv and env, and is finalized once", async () => {
  const spec = () => ({ argv: ["/usr/bin/env"], env: { ONLY: "a b\n$(é)" } });
  const { box, backend } = await opened({ spec });
  expect(await run(box, "token")).toMatchObject({ exitCode: 0, stdout: "ONLY=a b\n$(é)\n" });
  expect(backend.finalized).toEqual([
    { status: "completed", exitCode: 0, timedOut: false, token: "token" },
  ]);
});

test.for([[["/no/such/program"]], [[]], [["/bin/sh", "-c", "x".repeat(300_000)]]])(
  "SB-4 a spawn that fails is a transport failure, and is finalized (%#)",
  async ([argv]) => {
    const { box, backend } = await opened({ spec: () => ({ argv }) });
    expect(await run(box, "token")).toMatchObject({
      outcome: "transport-failed",
      cause: expect.stringContaining("could not be started"),
      stopConfirmed: true,
    });
    expect(backend.finalized).toMatchObject([{ status: "failed", exitCode: null, token: "token" }]);
  },
);

test.for([1, 2])("SB-9 SB-4 check %i of assertCurrent refuses the spawn", async (failing) => {
  let checks = 0;
  const assertCurrent = () => {
    if (++checks === failing) throw new Error("revoked");
  };
  const { box, backend, ran } = await opened({ spec: () => ({ assertCurrent }) });
  await expect(run(box, "touch ran")).rejects.toThrow("revoked");
  expect(ran()).toBe(false);
  expect(backend.finalized).toMatchObject([{ status: "failed", token: "touch ran" }]);
});

test.for([true, false])(
  "SB-10 a recreate racing with queued commands spawns none of them (reserved: %s)",
  async (reserved) => {
    const { box, service, ran } = await opened({ reserved }, { limits: { maxRunning: 1 } });
    const admitted = await startBlocked(box);
    const queued = Promise.allSettled(Array.from({ length: 20 }, () => run(box, "touch ran")));
    await service.recreate({ all: true });
    // Without reserved ids, the new runtime has the id of the old one.
    await using next = await service.open();

    expect(await admitted.finish()).toEqual({ outcome: "exited", exitCode: 0 });
    const codes = (await queued).map(({ reason }) => reason?.code);
    expect(codes).toEqual(Array(20).fill("SANDBOX_RUNTIME_REMOVED"));
    expect(ran()).toBe(false);
    await expect(box.fs.stat({ filePath: "notes.txt" })).rejects.toThrow("is being removed");
    expect(await run(next, "exit 3")).toMatchObject({ outcome: "exited", exitCode: 3 });
  },
);

test("SB-10 a recreate while a command is being prepared keeps it from spawning", async () => {
  const spec = async () => {
    await host.service.recreate({ all: true });
  };
  const host = await opened({ reserved: false, spec });
  await expect(run(host.box, "touch ran")).rejects.toThrow("is being removed");
  expect(host.ran()).toBe(false);
  expect(host.backend.finalized).toHaveLength(1);
});

test("the queue keeps its order, lets a command leave, and refuses past its limit", async () => {
  const { box, ran } = await opened({}, { limits: { maxRunning: 1, maxQueued: 3 } });
  const running = await startBlocked(box);
  const stdout = collector();
  const leaving = new AbortController();
  const first = box.exec({ command: "echo 1", stdout });
  const left = box.exec({ command: "touch ran", signal: leaving.signal });
  const second = box.exec({ command: "echo 2", stdout });
  await expect(run(box, "true")).rejects.toMatchObject({ code: "SANDBOX_BUSY" });

  leaving.abort();
  expect(await left).toEqual({ outcome: "aborted", exitCode: null, stopConfirmed: true });
  await Promise.all([running.finish(), first, second]);
  expect([stdout.text(), ran()]).toEqual(["1\n2\n", false]);
});

test("SB-47 a timeout stops the command in the runtime, then ends the transport", async () => {
  const clock = manualClock();
  const aliveAtTerminate = [];
  const handle = stopsWith(async () => void aliveAtTerminate.push(isAlive(command.pid)));
  const { box, backend } = await opened({ handle }, { clock });
  const command = await startBlocked(box, { timeoutMs: 500 });
  await clock.advance(500);
  expect(await command.result).toEqual({
    outcome: "timed-out",
    exitCode: null,
    stopConfirmed: true,
  });
  expect([aliveAtTerminate, isAlive(command.pid)]).toEqual([[true], false]);
  expect(backend.finalized).toMatchObject([{ status: "failed", timedOut: true }]);
  expect(await run(box, "echo next")).toMatchObject({ exitCode: 0, stdout: "next\n" });
});

test.for([
  ["cannot stop processes", {}],
  ["unreachable", stopsWith(() => Promise.reject(new Error("unreachable")))],
])("SB-47 an abort that is not confirmed says so: %s", async ([why, handle]) => {
  const { box } = await opened({ handle });
  const abort = new AbortController();
  const command = await startBlocked(box, { signal: abort.signal });
  abort.abort();
  expect(await command.result).toMatchObject({
    outcome: "aborted",
    stopConfirmed: false,
    stopFailure: expect.stringContaining(why),
  });
  expect(isAlive(command.pid)).toBe(false);
});

test("SB-47 neither a silent runtime nor a transport that ignores SIGTERM hangs a stop", async () => {
  const clock = manualClock();
  const answer = deferred();
  const { box } = await opened({ handle: stopsWith(() => answer.promise) }, { clock });
  const command = await startBlocked(box, { command: "trap '' TERM; echo $$; cat", timeoutMs: 1 });
  await clock.advance(16_001);
  expect(await command.result).toMatchObject({ outcome: "timed-out", stopConfirmed: false });
  expect(isAlive(command.pid)).toBe(false);
  answer.resolve();
});

test("SB-47 an abort during preparation answers at once, and nothing is spawned later", async () => {
  const [building, built] = [deferred(), deferred()];
  const spec = () => (building.resolve(), built.promise);
  const { box, backend, ran } = await opened({ spec });
  const abort = new AbortController();
  const result = run(box, "touch ran", { signal: abort.signal });
  await building.promise;
  abort.abort();
  expect(await result).toMatchObject({ outcome: "aborted", stopConfirmed: true });
  built.resolve();
  await vi.waitUntil(() => backend.finalized.length);
  expect(ran()).toBe(false);
});

test("SB-47 a transport failure is no exit code, and has the factory asked again", async () => {
  const transportFailure = async ({ stderrTail }) => /^link: .*/.exec(stderrTail)?.[0];
  const { box, backend, touch } = await opened({ spec: () => ({ transportFailure }) });
  expect(await run(box, "exit 255")).toMatchObject({ outcome: "exited", exitCode: 255 });
  await touch();
  expect(backend.created).toHaveLength(1);

  expect(await run(box, "echo 'link: down' >&2; exit 255")).toMatchObject({
    outcome: "transport-failed",
    exitCode: null,
    cause: "link: down",
  });
  expect(await run(box, "kill -9 $$")).toMatchObject({ cause: "/bin/sh was ended by SIGKILL." });
  await touch();
  expect(backend.created).toHaveLength(2);
});

test("input and output are byte-exact, and a slow sink holds the command back", async () => {
  const { box } = await opened();
  const data = randomBytes(4 * 1024 * 1024);
  const chunks = [];
  let mostBuffered = 0;
  const stdout = new Writable({
    write(chunk, _encoding, done) {
      chunks.push(chunk);
      mostBuffered = Math.max(mostBuffered, stdout.writableLength);
      setTimeout(done, 1);
    },
  });
  await box.exec({ command: "cat", stdin: data, stdout });
  await new Promise((done) => stdout.end(done));
  expect(Buffer.concat(chunks).equals(data)).toBe(true);
  expect(mostBuffered).toBeLessThan(512 * 1024);
  expect(await run(box, "cat; echo end")).toMatchObject({ stdout: "end\n" });
  expect(await run(box, "true", { stdin: data })).toMatchObject({ exitCode: 0 });
});

test("a sink that closes aborts the command", async () => {
  const { box } = await opened();
  const stdout = new PassThrough();
  stdout.once("readable", () => stdout.destroy());
  expect(await box.exec({ command: "yes", stdout })).toMatchObject({ outcome: "aborted" });
});

test("a daemon that keeps the transport's pipes does not delay the result for ever", async () => {
  const { box } = await opened();
  const { stdout, exitCode } = await run(box, "sleep 100 & echo $!");
  expect([exitCode, isAlive(Number(stdout))]).toEqual([0, true]);
  process.kill(Number(stdout));
});

test("a terminal takes input, is resized, and passes on Ctrl-C", async () => {
  const { box } = await opened();
  const stdout = collector();
  const terminal = deferred();
  const result = box.exec({
    command: "trap 'exit 7' INT; stty size; read x; stty size; read x",
    stdout,
    terminal: { cols: 81, rows: 25, onOpen: terminal.resolve },
  });
  const shows = (text) => vi.waitFor(() => expect(stdout.text()).toContain(text), 30_000);
  const { write, resize } = await terminal.promise;
  await shows("25 81");
  resize(100, 40);
  write("\r");
  await shows("40 100");
  write("\x03");
  expect(await result).toEqual({ outcome: "exited", exitCode: 7 });
  resize(1, 1);
});

test("closing the host ends the commands that run", async (context) => {
  needProgram(context, "bwrap", "bubblewrap");
  const { registry, service } = await sandboxHost({ settings: { backend: "local" } });
  const command = await startBlocked(await service.open());
  expect(await registry.close()).toEqual({ pending: [], failures: [] });
  expect(await command.result).toEqual({ outcome: "aborted", exitCode: null, stopConfirmed: true });
  await expect(service.open()).rejects.toMatchObject({ code: "HOST_CLOSING" });
});

test.for([
  ["command", { command: " " }],
  ["command", { command: "a\0b" }],
  ["env", { env: { "A-B": "1" } }],
  ["env", { env: { A: "\0" } }],
  ["timeoutMs", { timeoutMs: Number.NaN }],
  ["workdir", { workdir: "../state" }],
  ["terminal", { terminal: { cols: 0, rows: 1 } }],
])("a bad %s is refused (%#)", async ([field, request]) => {
  const { box, ran } = await opened();
  await expect(run(box, "touch ran", request)).rejects.toMatchObject({ field });
  expect(ran()).toBe(false);
});
