import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { spawn } from "node:child_process";
import { beforeEach, describe, expect, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import {
  BIN,
  configFile,
  eventually,
  holdfast,
  pluginFiles,
  serve,
  startNode,
} from "../../../test-support/holdfast.js";
import { needProgram } from "../../../test-support/programs.js";

beforeEach((context) => void needProgram(context, "bwrap", "bubblewrap"));

const exec = (dir, ...args) => holdfast(dir, "sandbox", "exec", ...args);
const start = (dir, ...args) => startNode(dir, [BIN, "sandbox", "exec", ...args]);
const json = async (dir, ...args) =>
  JSON.parse((await holdfast(dir, "sandbox", ...args, "--json")).stdout);

/** Code that registers a backend whose every command prints "far away". */
const echoBackend = (onRemove = "") => `api.registerSandboxBackend("echo", {
  factory: async () => ({
    id: "echo", runtimeId: "echo-1", runtimeLabel: "echo-1", workdir: "/",
    buildExecSpec: async () => ({ argv: ["/bin/echo", "far away"], env: {}, stdinMode: "pipe-closed" }),
    runShellCommand: async () => ({ stdout: Buffer.alloc(0), stderr: Buffer.alloc(0), code: 0 }),
  }),
  manager: {
    describeRuntime: async () => ({ running: true, configLabelMatch: true }),
    async removeRuntime() { ${onRemove} },
  },
});`;

describe("sandbox exec", () => {
  test("SB-46 with no config, words and variables arrive byte for byte", async () => {
    const words = ["a b", "", `'"`, "x\ny", "$(id)", "--json", "--", "<name>", "é✓", "\\n", "*"];
    const value = " a='b'\n$(id) é";
    const script = 'printf "[%s]" "$VALUE" "$PWD" "$@"; echo problem >&2; exit 7';
    const options = ["--env", `VALUE=${value}`, "--workdir", "."];

    expect(await exec(tempDir(), ...options, "--", "sh", "-c", script, "sh", ...words)).toEqual({
      code: 7,
      stdout: [value, "/workspace", ...words].map((word) => `[${word}]`).join(""),
      stderr: "problem\n",
    });
  });

  test("without --, the options after the program are its own", async () => {
    const words = ["--version", "--json", "--config", "absent", "--", "--help"];
    expect(await exec(tempDir(), "--timeout", "60000", "printf", "[%s]", ...words)).toEqual({
      code: 0,
      stdout: words.map((word) => `[${word}]`).join(""),
      stderr: "",
    });
  });

  test("binary input comes back whole, and output arrives before the command ends", async () => {
    const dir = tempDir();
    const child = spawn(process.execPath, [BIN, "sandbox", "exec", "--", "cat"], { cwd: dir });
    child.stdin.write("first");
    await once(child.stdout, "readable");
    const data = randomBytes(3_000_000);
    child.stdin.end(data);

    const output = await buffer(child.stdout);
    expect(output.equals(Buffer.concat([Buffer.from("first"), data]))).toBe(true);
  });

  test("SB-47 a timeout gives 124, and --json has the output so far", async () => {
    const args = ["--json", "--timeout", "3000", "--", "sh", "-c", "echo early; sleep 600"];
    const { code, stdout } = await exec(tempDir(), ...args);
    expect(code).toBe(124);
    expect(JSON.parse(stdout)).toMatchObject({
      ok: false,
      outcome: "timed-out",
      stopConfirmed: true,
      stdout: "early\n",
    });
  });

  test("SB-47 Ctrl+C gives 130", async () => {
    const { child, output, ended } = start(tempDir(), "--", "sh", "-c", "echo on; sleep 600");
    await eventually(() => expect(output.stdout).toBe("on\n"));
    child.kill("SIGINT");
    expect(await ended).toMatchObject({ code: 130, stderr: "" });
  });

  test("a reader that leaves ends it quietly, as SIGPIPE would", async () => {
    const { child, ended } = start(tempDir(), "--", "yes");
    await once(child.stdout, "data");
    child.stdout.destroy();
    expect(await ended).toMatchObject({ code: 141, stderr: "" });
  });

  test.each([
    [["--backend", "nowhere"], /nowhere/],
    [["--workdir", "/no/such"], /\/no\/such/],
    [["--timeout", "5s"], /milliseconds/],
    [["--env", "1=2"], /NAME=value/],
  ])("SB-3 %j gives 125 and runs nothing", async (options, message) => {
    expect(await exec(tempDir(), ...options, "--", "echo", "ran")).toEqual({
      code: 125,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
  });
});

test("SB-16 beside a running host, the commands share its sandboxes", async () => {
  const sandbox = { mode: "all", scope: "session" };
  const config = JSON.stringify({ agents: { defaults: { sandbox } } });
  const dir = tempDir({ "holdfast.config.json5": config });
  const host = await serve(dir);
  const invoke = (name, args) => host.call("tools.invoke", { name, args, sessionKey: "one" });
  await invoke("write", { path: "note.txt", content: "by the agent" });

  expect((await exec(dir, "--session", "one", "--", "cat", "note.txt")).stdout).toBe(
    "by the agent",
  );
  expect((await exec(dir, "--session", "two", "--", "cat", "note.txt")).code).toBe(1);
  const table = (await holdfast(dir, "sandbox", "list")).stdout;
  expect(table).toMatch(/RUNTIME.*\n.* local .*two .*\n.* local .*one /);
  expect(await json(dir, "prune")).toEqual({ ok: true, removed: [], failed: [] });

  expect((await json(dir, "recreate", "--session", "one")).removed).toHaveLength(1);
  expect((await invoke("exec", { command: "ls" })).output.content[0].text).toBe("[No output.]");
  expect((await json(dir, "recreate", "--all")).removed).toHaveLength(2);
});

test.each([[[]], [["--all", "--agent", "main"]], [["--session", "a", "--agent", "b"]]])(
  "SB-16 recreate refuses %j",
  async (options) => {
    const { code, stderr } = await holdfast(tempDir(), "sandbox", "recreate", ...options);
    expect([code, stderr]).toEqual([1, expect.stringContaining("--agent")]);
  },
);

test("SB-14 a sandbox that cannot be removed stays listed with the cause, until --force", async () => {
  const backend = echoBackend('throw new Error("The machine is away.");');
  const dir = tempDir({ ...configFile(), ...pluginFiles("far", backend) });
  expect((await exec(dir, "--backend", "echo", "--", "true")).stdout).toBe("far away\n");

  expect(await holdfast(dir, "sandbox", "recreate", "--all")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("stays listed"),
  });
  expect((await holdfast(dir, "sandbox", "list")).stdout).toContain("The machine is away.");
  expect((await holdfast(dir, "sandbox", "recreate", "--all", "--force")).stdout).toMatch(
    /^Forgot/,
  );
  expect((await json(dir, "list")).runtimes).toEqual([]);
});

describe("with the operator's plugins", () => {
  const ownCommand = `api.registerCli(({ program }) => {
    program.command("sandbox").command("exec").action(() => { throw new Error("my own"); });
  }, { commands: ["sandbox"] });`;

  test.each([
    ["in its manifest", "", { cliCommands: [{ name: "sandbox", description: "mine" }] }],
    ["in its code alone", "", {}],
    ["once it has a runtime", "api.runtime.state;", {}],
  ])("one that declares a sandbox command %s keeps the name", async (_, first, manifest) => {
    const dir = tempDir({ ...configFile(), ...pluginFiles("old", first + ownCommand, manifest) });
    const { code, stderr } = await exec(dir);
    expect([code, stderr]).toEqual([1, expect.stringContaining("my own")]);
  });

  test("a backend that registers only in a full load is found, and no service starts", async () => {
    const body = `
      console.log("chatter");
      if (api.registrationMode !== "full") return;
      api.registerService({ id: "bot", start: () => console.log("service started") });
      ${echoBackend()}`;
    const dir = tempDir({ ...configFile(), ...pluginFiles("far", body) });

    const { code, stdout, stderr } = await exec(dir, "--backend", "echo", "--", "true");
    expect([code, stdout]).toEqual([0, "far away\n"]);
    expect(stderr).not.toContain("service started");
    expect((await json(dir, "recreate", "--all")).removed).toMatchObject([{ backendId: "echo" }]);
  });
});
