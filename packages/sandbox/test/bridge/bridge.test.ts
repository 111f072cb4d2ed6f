import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { needProgram } from "../../../../test-support/programs.js";
import { createDefaultBridge, createMountedBridge } from "../../src/bridge/index.js";
import { createRemoteShellSandboxFsBridge } from "../../src/bridge/index.js";
import type { SandboxWorkspaceAccess } from "../../src/types/config.js";
import { ODD_TEXTS, runShell, scratchDir } from "./support.js";

const REFUSED = { code: "SANDBOX_PATH_REFUSED" };
const READ_ONLY = { code: "SANDBOX_READ_ONLY" };
const NOT_FOUND = { code: "SANDBOX_FILE_NOT_FOUND" };

beforeEach((context) => void needProgram(context, "python3"));

function setUp(kind: string, workspaceAccess: SandboxWorkspaceAccess = "rw", run = runShell) {
  const base = scratchDir();
  const [workspace, agent, outside] = ["workspace", "agent", "workspace-outside"].map((name) => {
    fs.mkdirSync(join(base, name));
    return join(base, name);
  }) as [string, string, string];
  fs.writeFileSync(join(outside, "secret"), "secret");
  const [root, agentRoot] = kind === "remote" ? [workspace, agent] : ["/workspace", "/agent"];
  const sandbox = {
    workspaceDir: workspace,
    agentWorkspaceDir: agent,
    workspaceAccess,
    containerName: "test",
    containerWorkdir: root,
    docker: {},
  };
  const runtime = {
    remoteWorkspaceDir: root,
    remoteAgentWorkspaceDir: agentRoot,
    runRemoteShellScript: (params: Parameters<typeof run>[0]) => run(params, workspace),
  };
  const bridge =
    kind === "remote"
      ? createRemoteShellSandboxFsBridge({ sandbox, runtime })
      : createMountedBridge({ sandbox });
  return {
    bridge,
    sandbox,
    root,
    agentRoot,
    outside,
    at: (path: string) => join(workspace, path),
    prepare: (script: string) => execFileSync("sh", ["-ec", script], { cwd: workspace }),
    text: async (filePath: string) => String(await bridge.readFile({ filePath })),
    expectOutsideUntouched: () => {
      expect(fs.readdirSync(outside)).toEqual(["secret"]);
      expect(fs.readFileSync(join(outside, "secret"), "utf8")).toBe("secret");
    },
  };
}

describe.each(["remote", "mounted"])("the %s bridge", (kind) => {
  test("odd names and binary data arrive byte for byte", async () => {
    const { bridge, at } = setUp(kind);
    const data = Buffer.from(Array.from({ length: 200_000 }, (_, index) => index % 256));
    for (const name of ODD_TEXTS) {
      const filePath = `${name}/${name}`;
      await bridge.writeFile({ filePath, data });
      expect(fs.readFileSync(at(filePath)).equals(data)).toBe(true);
      expect((await bridge.readFile({ filePath })).equals(data)).toBe(true);
    }
    expect(await bridge.readDirectory({ filePath: "." })).toEqual(
      [...ODD_TEXTS].sort().map((name) => ({ name, isDirectory: true })),
    );
  });

  test("it makes, copies, renames, describes and removes files", async () => {
    const { bridge, at, text, prepare } = setUp(kind);
    prepare("echo 'raise SystemExit(9)' > json.py");
    await bridge.mkdirp({ filePath: "a/b" });
    await bridge.writeFile({ filePath: "one", cwd: "a/b", data: "6869", encoding: "hex" });
    await bridge.copyFile({ sourcePath: "a/b/one", destinationPath: "c/two" });
    await bridge.rename({ from: "c/two", to: "d/three" });
    expect(await text("d/three")).toBe("hi");
    expect(await bridge.stat({ filePath: "d/three" })).toEqual({
      type: "file",
      size: 2,
      mtimeMs: expect.closeTo(fs.statSync(at("d/three")).mtimeMs, 1),
    });
    expect(await bridge.stat({ filePath: "c/two" })).toBeNull();
    await expect(text("c/two")).rejects.toMatchObject(NOT_FOUND);
    await expect(text("c")).rejects.toThrow('Cannot read "c": it is a directory');
    await expect(
      bridge.writeFile({ filePath: "e/f", data: "", mkdir: false }),
    ).rejects.toMatchObject(NOT_FOUND);

    await expect(bridge.remove({ filePath: "a" })).rejects.toThrow("not empty");
    prepare(String.raw`touch "a/$(printf 'not-utf8-\377')"`);
    await bridge.remove({ filePath: "a", recursive: true });
    await bridge.remove({ filePath: "a" });
    await expect(bridge.remove({ filePath: "a", force: false })).rejects.toMatchObject(NOT_FOUND);
    expect(fs.readdirSync(at("."))).toEqual(["c", "d", "json.py"]);
  });

  test("a write replaces the file in one step, and keeps its mode", async () => {
    const { bridge, at, prepare, text } = setUp(kind);
    prepare("printf old > run; chmod 751 run");
    const reader = fs.openSync(at("run"), "r");
    await bridge.writeFile({ filePath: "run", data: "new" });
    expect(fs.readFileSync(reader, "utf8")).toBe("old");
    fs.closeSync(reader);
    expect(await text("run")).toBe("new");
    expect(fs.statSync(at("run")).mode & 0o777).toBe(0o751);
    expect(fs.readdirSync(at("."))).toEqual(["run"]);
  });

  test("of racing exclusive creations, one wins", async () => {
    const { bridge, at, text } = setUp(kind);
    const results = await Promise.all(
      ["0", "1", "2", "3"].map((data) => bridge.createFileExclusive({ filePath: "lock", data })),
    );
    expect([...results].sort()).toEqual(["created", "exists", "exists", "exists"]);
    expect(await text("lock")).toBe(String(results.indexOf("created")));
    expect(fs.readdirSync(at("."))).toEqual(["lock"]);
  });

  test("SB-22 it refuses paths outside its mounts", async () => {
    const { bridge, outside, root, agentRoot, text } = setUp(kind, "none");
    for (const path of [`${outside}/secret`, "../workspace-outside/secret", agentRoot, "a\0b"]) {
      await expect(text(path)).rejects.toMatchObject(REFUSED);
      expect(() => bridge.resolvePath({ filePath: path })).toThrow(JSON.stringify(path));
    }
    await expect(bridge.remove({ filePath: ".", recursive: true })).rejects.toMatchObject(REFUSED);
    expect(bridge.resolvePath({ filePath: "a/../..b" })).toMatchObject({
      relativePath: "..b",
      containerPath: `${root}/..b`,
    });
  });

  test("symlinks that stay in the mounts are followed, as the sandbox sees them", async () => {
    const { bridge, root, agentRoot, prepare, text, at } = setUp(kind);
    prepare(`mkdir real; echo a > ../agent/notes; ln -s ${root}/real dir; ln -s dir/file link`);
    prepare(`ln -s ${agentRoot}/notes notes; ln -s loop loop`);
    await bridge.writeFile({ filePath: "link", data: "through" });
    expect(await bridge.readFileWithSource({ filePath: "link" })).toEqual({
      data: Buffer.from("through"),
      canonicalPath: `${root}/real/file`,
      workspaceRelativePath: "real/file",
    });
    expect(await bridge.readFileWithSource({ filePath: "notes" })).toEqual({
      data: Buffer.from("a\n"),
      canonicalPath: `${agentRoot}/notes`,
    });
    await expect(text("loop")).rejects.toThrow("too many symlinks");
    await bridge.remove({ filePath: "link" });
    expect(fs.readdirSync(at("real"))).toEqual(["file"]);
  });

  test("SB-22 a symlink cannot lead it out of the workspace", async () => {
    const { bridge, outside, prepare, expectOutsideUntouched } = setUp(kind);
    prepare(`touch own; mkdir tree; ln -s ${outside} out; ln -s ${outside} tree/out`);
    prepare("ln -s ../workspace-outside/secret leak");
    const attempts = [
      () => bridge.readFile({ filePath: "leak" }),
      () => bridge.readFile({ filePath: "out/secret" }),
      () => bridge.stat({ filePath: "leak" }),
      () => bridge.readDirectory({ filePath: "out" }),
      () => bridge.writeFile({ filePath: "leak", data: "x" }),
      () => bridge.writeFile({ filePath: "out/new/file", data: "x" }),
      () => bridge.createFileExclusive({ filePath: "out/new", data: "x" }),
      () => bridge.mkdirp({ filePath: "out/new" }),
      () => bridge.remove({ filePath: "out/secret" }),
      () => bridge.rename({ from: "out/secret", to: "taken" }),
      () => bridge.rename({ from: "own", to: "out/own" }),
      () => bridge.copyFile({ sourcePath: "leak", destinationPath: "taken" }),
      () => bridge.copyFile({ sourcePath: "own", destinationPath: "leak" }),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject(REFUSED);
    expect(await bridge.createFileExclusive({ filePath: "leak", data: "x" })).toBe("exists");
    await bridge.remove({ filePath: "tree", recursive: true });
    expectOutsideUntouched();
  });

  test("SB-22 a symlink that is swapped in and out never redirects an operation", async () => {
    const { bridge, at, outside, prepare, text, expectOutsideUntouched } = setUp(kind);
    prepare(`mkdir dir; printf own > dir/secret; ln -s ${outside} link`);
    const swap = `import ctypes
exchange = lambda: ctypes.CDLL(None).renameat2(-100, b"dir", -100, b"link", 2)
print(exchange(), flush=True)
while True: exchange()`;
    const swapper = spawn("python3", ["-c", swap], { cwd: at(".") });
    const seen = new Set<string>();
    try {
      await once(swapper.stdout, "data");
      for (let round = 0; round < (kind === "remote" ? 10 : 300) || seen.size < 2; round++) {
        await bridge.writeFile({ filePath: "dir/new", data: "x" }).catch(() => {});
        seen.add(await text("dir/secret").catch(() => "failed"));
      }
    } finally {
      swapper.kill();
      await once(swapper, "exit");
    }
    expect([...seen].sort()).toEqual(["failed", "own"]);
    expectOutsideUntouched();
  });

  test("SB-22 a pinned change lands where it was approved, or fails", async () => {
    const { bridge, root, prepare, at } = setUp(kind);
    prepare("mkdir real other; ln -s real alias");
    const filePath = "alias/file";
    const pin = await bridge.resolvePinnedMutationTarget({ filePath, action: "write" });
    expect(pin).toEqual({ policyPath: `${root}/real/file`, pinnedPath: `${root}/real/file` });
    const write = (path: string) => bridge.writeFile({ filePath: path, data: "x", ...pin });
    await write(filePath);
    expect(fs.readdirSync(at("real"))).toEqual(["file"]);

    prepare("rm -r real; ln -s other real");
    await expect(write(filePath)).rejects.toMatchObject(REFUSED);
    await expect(write("real/file")).rejects.toMatchObject(REFUSED);
    expect(fs.readdirSync(at("other"))).toEqual([]);
  });

  test("SB-22 it refuses hard links and FIFOs", async () => {
    const { bridge, outside, prepare, text, expectOutsideUntouched } = setUp(kind);
    prepare(`ln ${outside}/secret hard; mkfifo fifo`);
    for (const filePath of ["hard", "fifo"]) {
      await expect(text(filePath)).rejects.toMatchObject(REFUSED);
      await expect(bridge.writeFile({ filePath, data: "x" })).rejects.toMatchObject(REFUSED);
      const copy = bridge.copyFile({ sourcePath: filePath, destinationPath: "copy" });
      await expect(copy).rejects.toMatchObject(REFUSED);
    }
    expect(await bridge.stat({ filePath: "fifo" })).toMatchObject({ type: "other" });
    expectOutsideUntouched();
  });

  test("SB-22 it refuses a read over maxBytes", async () => {
    const { bridge, prepare } = setUp(kind);
    prepare("printf 12345 > five; touch empty; truncate -s 101M huge");
    const read = (filePath: string, maxBytes?: number) => bridge.readFile({ filePath, maxBytes });
    expect(await read("five", 5)).toHaveLength(5);
    expect(await read("empty", 0)).toHaveLength(0);
    await expect(read("five", 4)).rejects.toThrow("limit of 4 bytes");
    await expect(read("huge")).rejects.toMatchObject({ code: "SANDBOX_FILE_TOO_LARGE" });
    await expect(read("five", Number.NaN)).rejects.toThrow("maxBytes");
  });

  test.for([
    ["ro", "docs"],
    ["rw", "skills"],
    ["rw", ".agents/skills"],
    ["none", ".openclaw/sandbox-skills"],
  ] as const)("SB-22 under %s access, %s can be read and not changed", async ([access, dir]) => {
    const { bridge, prepare, text } = setUp(kind, access);
    prepare(`mkdir -p ${dir}; printf kept > ${dir}/file; touch own; ln -s ${dir} alias`);
    const filePath = `${dir}/file`;
    const top = dir.split("/")[0]!;
    const attempts = [
      () => bridge.writeFile({ filePath, data: "x" }),
      () => bridge.writeFile({ filePath: "alias/file", data: "x" }),
      () => bridge.createFileExclusive({ filePath: `${dir}/new`, data: "x" }),
      () => bridge.mkdirp({ filePath: `${dir}/new` }),
      () => bridge.copyFile({ sourcePath: "own", destinationPath: filePath }),
      () => bridge.remove({ filePath: top, recursive: true }),
      () => bridge.rename({ from: top, to: "moved" }),
      () => bridge.rename({ from: "own", to: filePath }),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject(READ_ONLY);
    expect(await text(filePath)).toBe("kept");
  });

  test("a removal stops at 256 levels of directories", async () => {
    const { bridge, at } = setUp(kind);
    fs.mkdirSync(at("d/".repeat(257)), { recursive: true });
    await expect(bridge.remove({ filePath: "d", recursive: true })).rejects.toThrow("too deeply");
    await bridge.remove({ filePath: "d/d", recursive: true });
    expect(fs.readdirSync(at("d"))).toEqual([]);
  });

  test("an aborted call changes nothing", async () => {
    const { bridge, at } = setUp(kind);
    const write = bridge.writeFile({ filePath: "a/b", data: "x", signal: AbortSignal.abort() });
    await expect(write).rejects.toMatchObject({ name: "AbortError" });
    expect(fs.readdirSync(at("."))).toEqual([]);
  });
});

test("a connection lost in the middle of a write leaves the old file", async () => {
  const { bridge, at, prepare, text } = setUp("remote", "rw", (params) =>
    runShell({ ...params, stdin: params.stdin?.slice(0, 2) }),
  );
  prepare("printf old > file");
  await expect(bridge.writeFile({ filePath: "file", data: "newer" })).rejects.toThrow("EPIPE");
  expect(await text("file")).toBe("old");
  expect(fs.readdirSync(at("."))).toEqual(["file"]);
});

test("a transport that is missing is not taken for a missing file", async () => {
  const missing = Object.assign(new Error("spawn provider ENOENT"), { code: "ENOENT" });
  const { bridge } = setUp("remote", "rw", () => Promise.reject(missing));
  await expect(bridge.stat({ filePath: "file" })).rejects.toThrow("spawn provider");
});

test("a runtime without python3 is told so", async () => {
  const { text } = setUp("remote", "rw", (params) =>
    runShell({ ...params, script: `PATH=/none; ${params.script}` }),
  );
  await expect(text("file")).rejects.toThrow("The sandbox has no python3");
});

test("the default bridge works through the handle's runShellCommand", async () => {
  const { sandbox, text } = setUp("remote");
  const backend = { runShellCommand: runShell };
  const bridge = createDefaultBridge({ sandbox: { ...sandbox, backend } });
  await bridge.writeFile({ filePath: "file", data: "hello" });
  expect(await text("file")).toBe("hello");
});
