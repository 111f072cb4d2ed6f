import { expect, test } from "vitest";
import { resolveSandboxConfig } from "../../src/index.js";
import { sandboxHost } from "./support.js";

const resolved = (agents, agentId) =>
  resolveSandboxConfig({ agents }, agentId, { workspaceRoot: "/copies", baseDir: "/etc/app" });

test("an empty config gives the defaults", () => {
  expect(resolved({}, "main")).toMatchObject({
    mode: "off",
    backend: "local",
    scope: "agent",
    workspaceAccess: "none",
    workspaceRoot: "/copies",
    prune: { idleHours: 24, maxAgeDays: 7 },
    ssh: { command: "ssh", strictHostKeyChecking: true },
    docker: { image: "debian:stable-slim", network: "none", capDrop: ["ALL"] },
  });
});

test("an agent's block overrides the defaults, but cannot shape a shared runtime", () => {
  const common = { ssh: { target: "a", identityData: "key" }, docker: { env: { A: "1" } } };
  const sandbox = {
    backend: " SSH ",
    ssh: { target: "b", identityFile: "keys/id" },
    docker: { env: { B: "2" } },
    prune: { idleHours: 0 },
  };
  for (const agents of [{ entries: { Ops: { sandbox } } }, { list: [{ id: "ops", sandbox }] }]) {
    const own = resolved({ ...agents, defaults: { sandbox: common } }, "ops");
    expect(own).toMatchObject({
      backend: "ssh",
      ssh: { target: "b", identityFile: "/etc/app/keys/id" },
      docker: { env: { A: "1", B: "2" } },
      prune: { idleHours: 0, maxAgeDays: 7 },
    });
    expect(own.ssh.identityData).toBeUndefined();
    expect(resolved(agents, "main").backend).toBe("local");

    const shared = { ...agents, defaults: { sandbox: { ...common, scope: "shared" } } };
    expect(resolved(shared, "ops")).toMatchObject({
      ssh: { target: "a" },
      prune: { idleHours: 24 },
    });
  }
});

test("the mode decides which sessions are sandboxed", async () => {
  const entries = { all: { sandbox: { mode: "all" } }, off: { sandbox: { mode: "off" } } };
  const { service } = await sandboxHost({ settings: { mode: "non-main" }, agents: { entries } });
  const keys = ["main", " Agent:Main:MAIN ", "chat", "agent:all:main", "agent:off:chat"];
  const answers = keys.map((sessionKey) => service.isSandboxed({ sessionKey }));
  expect(answers).toEqual([false, false, true, true, false]);
  expect(service.isSandboxed({ agentId: "all" })).toBe(true);

  const mixed = { sessionKey: "agent:all:x", agentId: "off" };
  expect(service.isSandboxed(mixed)).toBe(true);
  expect(service.isSandboxed({ sessionKey: "agent:off:x", agentId: "off" })).toBe(false);
  expect(service.isSandboxed({ agentId: "Not an id" })).toBe(false);
  await expect(service.open(mixed)).rejects.toThrow("different agents");
});

test("an inline key is kept out of the log, whole or by the line", async () => {
  const line = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQ";
  const ssh = { identityData: `-----BEGIN-----\r\n${line}\r\n-----END-----\r\n` };
  const { registry, logs } = await sandboxHost({
    agents: { list: [{ id: "a", sandbox: { ssh } }] },
  });
  registry.logger.warn(`bad key ${line}`);
  expect(logs).toEqual(["bad key [redacted]"]);
});
