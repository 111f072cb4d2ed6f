import { chownSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { describe, expect, test, vi } from "vitest";
import { containerBackend } from "../../src/backends/docker/index.js";
import { backendOn, configWith, exec } from "./support.js";

const appears = (file: string) => vi.waitUntil(() => existsSync(file), { timeout: 30_000 });

describe("a container", () => {
  test("SB-41 is made once, locked down, with every setting as its flag", async (context) => {
    const { open, engine } = backendOn(context);
    const docker = {
      user: "1234:5678",
      pidsLimit: 64,
      memory: "512m",
      memorySwap: -1,
      cpus: 1.5,
      gpus: "all",
      ulimits: { nofile: { soft: 100, hard: 200 }, nproc: 50, core: { hard: 0 } },
      seccompProfile: "/profiles/strict.json",
      apparmorProfile: "strict",
      dns: ["192.0.2.1"],
      extraHosts: ["db:192.0.2.2"],
      env: { TOKEN: "configured secret" },
    };
    await open(docker);
    const handle = await open(docker);

    expect(engine.calls().filter(([command]) => command === "create")).toHaveLength(1);
    const [{ name, command, flags }] = engine.containers();
    expect([name, command]).toEqual(["box", ["sleep", "infinity"]]);
    expect(flags).toMatchObject({
      init: true,
      "read-only": true,
      network: "none",
      "cap-drop": ["ALL"],
      "security-opt": ["no-new-privileges", "seccomp=/profiles/strict.json", "apparmor=strict"],
      tmpfs: ["/tmp", "/var/tmp", "/run"],
      user: "1234:5678",
      "pids-limit": "64",
      memory: "512m",
      "memory-swap": "-1",
      cpus: "1.5",
      gpus: "all",
      ulimit: ["nofile=100:200", "nproc=50", "core=0:0"],
      dns: ["192.0.2.1"],
      "add-host": ["db:192.0.2.2"],
    });
    expect((await exec(handle, 'printf %s "$TOKEN"')).stdout).toBe("configured secret");
    expect(JSON.stringify(engine.calls())).not.toContain("configured secret");
  });

  test.for([
    ["none", "own\nwrote /workspace\n"],
    ["ro", "own\nnotes\n"],
    ["rw", "own\nnotes\nwrote /workspace\nwrote /agent\n"],
  ])("SB-41 mounts what %s access allows", async ([workspaceAccess, expected], context) => {
    const handle = await backendOn(context).open({}, { workspaceAccess });
    const command = `ls; ls /agent
      for dir in /workspace /agent /; do touch $dir/new && echo wrote $dir; done`;
    expect((await exec(handle, command)).stdout).toBe(expected);
  });

  test("SB-41 gets a command by exec, with a private env file that goes afterwards", async (context) => {
    const { open, engine } = backendOn(context);
    const handle = await open();
    const spec = await handle.buildExecSpec({ command: "id", env: { A: "1" }, usePty: true });

    const file = spec.argv[spec.argv.indexOf("--env-file") + 1];
    const [{ id }] = engine.containers();
    expect(spec.argv.join(" ")).toBe(
      `docker exec -i -t -w /workspace --env-file ${file} ${id} /bin/sh -lc id`,
    );
    expect([readFileSync(file, "utf8"), statSync(file).mode & 0o777]).toEqual(["A=1\n", 0o600]);
    const token = spec.finalizeToken;
    await handle.finalizeExec!({ status: "failed", exitCode: null, timedOut: false, token });
    expect(existsSync(dirname(file))).toBe(false);
  });

  test("keeps the PATH asked for over its profile's, and refuses a bad variable", async (context) => {
    const handle = await backendOn(context).open();
    const { stdout } = await exec(handle, 'echo "$PATH"; env', { PATH: "/opt/bin:/usr/bin" });
    expect(stdout).toMatch(/^\/opt\/bin:\/usr\/bin\n/);
    expect(stdout).not.toContain("HOLDFAST_ENV");
    for (const env of [{ "A;id": "x y" }, { A: "\0" }]) {
      await expect(exec(handle, "true", env)).rejects.toHaveProperty(
        "code",
        "SANDBOX_INVALID_ARGUMENT",
      );
    }
  });

  test("is started again if stopped, and made again if removed", async (context) => {
    const { open, engine, backend, entry } = backendOn(context);
    const handle = await open({ setupCommand: "echo setup >> log" });

    engine.cli("stop", "box");
    const described = await backend.manager!.describeRuntime({ entry, config: {} });
    expect(described.running).toBe(false);
    expect((await exec(handle, "cat log")).stdout).toBe("setup\n");
    engine.cli("rm", "--force", "box");
    expect((await exec(handle, "cat log")).stdout).toBe("setup\nsetup\n");
  });

  test("SB-47 tells its own end from a command's failure", async (context) => {
    const { open, engine } = backendOn(context);
    const handle = await open();
    const { spec } = await exec(handle, "true");
    const exit = { exitCode: 137, stderrTail: "" };

    expect(await spec.transportFailure!(exit)).toBeUndefined();
    engine.cli("stop", "box");
    expect(await spec.transportFailure!(exit)).toBe("The container box stopped.");
    await handle.prepareProcessCleanup!({}).terminate();
    engine.set({ down: true });
    await expect(handle.prepareProcessCleanup!({}).terminate()).rejects.toHaveProperty(
      "code",
      "SANDBOX_STOP_UNCONFIRMED",
    );
  });

  test("has a name of its own for each scope and deployment", (context) => {
    const { configOf } = backendOn(context);
    const nameOf = (deploymentId: string, scopeKey: string) =>
      containerBackend("docker", { deploymentId, env: {} } as never).reserveRuntimeId({
        scopeKey,
        cfg: configOf({}),
      } as never);
    const names = [nameOf("a", "agent:é 1"), nameOf("a", "agent:ж 1"), nameOf("b", "agent:é 1")];
    expect(new Set(names).size).toBe(3);
    for (const name of names) expect(name).toMatch(/^holdfast-sbx-agent-1-[0-9a-f]{12}$/);
  });
});

describe("setupCommand", () => {
  test("SB-41 runs again after a failure, and never after a success", async (context) => {
    const { open, engine, workspaceDir } = backendOn(context);
    const docker = { setupCommand: "echo ran >> log; test -e ok || { echo no ok >&2; exit 4; }" };
    await expect(open(docker)).rejects.toMatchObject({
      code: "SANDBOX_SETUP_FAILED",
      message: expect.stringContaining("code 4 (no ok)"),
    });
    expect(engine.containers()).toEqual([]);

    writeFileSync(join(workspaceDir, "ok"), "");
    await open(docker);
    await open(docker);
    expect(readFileSync(join(workspaceDir, "log"), "utf8")).toBe("ran\nran\n");
  });

  test("SB-41 is not taken for done if its host never saw it end", async (context) => {
    const { open, engine, workspaceDir } = backendOn(context);
    const docker = { setupCommand: "if mkdir first; then sleep 600; fi; touch /tmp/done" };
    const abandoned = open(docker).catch((error: unknown) => error);
    await appears(join(workspaceDir, "first"));

    expect((await exec(await open(docker), "ls /tmp/done")).code).toBe(0);
    expect(await abandoned).toHaveProperty("code", "SANDBOX_SETUP_FAILED");
    expect(engine.containers()).toMatchObject([{ name: "box" }]);
  });

  test("SB-8 leaves no container once the reservation is gone", async (context) => {
    const { open, engine, workspaceDir } = backendOn(context);
    const assertRuntimeCurrent = () => {
      if (existsSync(join(workspaceDir, "set-up"))) throw new Error("removed");
    };
    const opening = open({ setupCommand: "touch set-up" }, {}, { assertRuntimeCurrent });
    await expect(opening).rejects.toThrow("removed");
    expect(engine.containers()).toEqual([]);
  });
});

describe("changed settings", () => {
  test("replace a container, but not under a running command", async (context) => {
    const { open, workspaceDir } = backendOn(context);
    const writable = await open({}, { workspaceAccess: "rw" });
    const stdin = new PassThrough();
    const running = exec(writable, "touch started; cat", {}, stdin);
    await appears(join(workspaceDir, "started"));

    const changed = { code: "SANDBOX_SETTINGS_CHANGED" };
    await expect(open({}, { workspaceAccess: "ro" })).rejects.toMatchObject(changed);
    stdin.end("finished");
    expect(await running).toMatchObject({ code: 0, stdout: "finished" });

    const readOnly = await open({}, { workspaceAccess: "ro" });
    expect((await exec(readOnly, "touch new")).stderr).toContain("Read-only");
    await expect(exec(writable, "true")).rejects.toMatchObject(changed);
  });

  test("show in the list, and a missing image costs no container", async (context) => {
    const { open, backend, entry, engine } = backendOn(context, "podman");
    await open();
    const describeWith = (docker: object) =>
      backend.manager!.describeRuntime({ entry, config: configWith({ docker }) });

    expect(await describeWith({})).toMatchObject({ running: true, configLabelMatch: true });
    expect(await describeWith({ image: "other" })).toEqual({
      running: true,
      actualConfigLabel: "debian:stable-slim",
      configLabelMatch: false,
    });
    await expect(open({ image: "other" })).rejects.toHaveProperty("code", "SANDBOX_IMAGE_MISSING");
    expect(engine.containers()).toHaveLength(1);
  });

  test("SB-7 do not include the workspace of a second agent in a shared scope", async (context) => {
    const { open, dir } = backendOn(context);
    const shared = { scope: "shared", workspaceAccess: "rw" };
    await exec(await open({}, shared), "touch /tmp/first");
    const second = await open({}, shared, { agentWorkspaceDir: dir });
    expect((await exec(second, "ls /tmp/first /agent/notes")).code).toBe(0);
  });
});

describe("the user", () => {
  test.for([
    ["docker", false, undefined, "OWNER", undefined],
    ["docker", true, undefined, "0:0", undefined],
    ["podman", false, undefined, "OWNER", undefined],
    ["podman", true, undefined, "OWNER", "keep-id"],
    ["podman", true, "1500", "1500:1500", "keep-id:uid=1500,gid=1500"],
    ["podman", true, "0:0", "0:0", undefined],
  ] as const)(
    "on %s (rootless: %s, user: %s) is one whose files are the workspace owner's",
    async ([name, rootless, user, expected, userns], context) => {
      const { open, engine, workspaceDir } = backendOn(context, name, { rootless });
      if (process.getuid!() === 0) chownSync(workspaceDir, 0, 4321);
      const { uid, gid } = statSync(workspaceDir);
      await open({ user });

      const [{ flags }] = engine.containers();
      expect([flags.user, flags.userns]).toEqual([
        expected.replace("OWNER", `${uid}:${gid}`),
        userns,
      ]);
    },
  );

  test("must be a number for rootless Podman", async (context) => {
    const { open } = backendOn(context, "podman", { rootless: true });
    await expect(open({ user: "node" })).rejects.toHaveProperty("field", "sandbox.docker.user");
  });
});

describe.for(["docker", "podman"] as const)("%s", (name) => {
  test("pulls its image, runs a command and is removed, twice over", async (context) => {
    const facts = { images: [], registry: ["debian:stable-slim"] };
    const { open, engine, backend, entry } = backendOn(context, name, facts);
    const handle = await open();
    expect((await exec(handle, 'printf %s "$A"', { A: "a\nb" })).stdout).toBe("a\nb");
    expect(engine.containers()[0].flags["http-proxy"]).toBe(
      name === "podman" ? "false" : undefined,
    );

    await backend.manager!.removeRuntime({ entry, config: {} });
    await backend.manager!.removeRuntime({ entry, config: {} });
    expect(engine.containers()).toEqual([]);
  });

  test("names a missing image, daemon and program", async (context) => {
    const { open, engine, backend, entry } = backendOn(context, name);
    await expect(open({ image: "absent:1" })).rejects.toMatchObject({
      code: "SANDBOX_IMAGE_MISSING",
      message: expect.stringContaining('"absent:1"'),
    });

    engine.set({ down: true });
    const unreachable = { code: "SANDBOX_ENGINE_UNREACHABLE" };
    await expect(open()).rejects.toMatchObject(unreachable);
    const removal = backend.manager!.removeRuntime({ entry, config: {} });
    await expect(removal).rejects.toMatchObject(unreachable);

    rmSync(join(engine.env.PATH, name));
    await expect(open()).rejects.toThrow(`${name} is not installed.`);
  });
});
