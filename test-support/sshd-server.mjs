// Plain JavaScript, because the benchmark starts the same server.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";

/** A real OpenSSH server on loopback, with throwaway keys and a throwaway HOME for its logins. */
export async function launchSshd(program, { forceCommand, config = [] } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "holdfast-sshd-"));
  const file = (name) => join(dir, name);
  const { username, uid } = userInfo();
  // Only a server that runs as root separates privileges.
  if (uid === 0) mkdirSync("/run/sshd", { recursive: true, mode: 0o755 });
  mkdirSync(file("home"));
  makeKey(file("user"));
  const hostKey = makeKey(file("host"));
  if (forceCommand) writeFileSync(file("force"), forceCommand);
  const settings = [
    ...config,
    ...(forceCommand ? [`ForceCommand exec /bin/sh ${file("force")}`] : []),
    "ListenAddress 127.0.0.1",
    `HostKey ${file("host")}`,
    `AuthorizedKeysFile ${file("user.pub")}`,
    `SetEnv HOME=${file("home")}`,
    "PidFile none",
    "StrictModes no",
    "PermitUserRC no",
    "PasswordAuthentication no",
    "KbdInteractiveAuthentication no",
    "DisableForwarding yes",
    "UsePAM no",
  ];
  writeFileSync(file("config"), `${settings.join("\n")}\n`);

  const port = await unusedPort();
  let log = "";
  let server;

  async function start() {
    const args = ["-D", "-e", "-f", file("config"), "-p", String(port)];
    server = spawn(program, args, { stdio: ["ignore", "ignore", "pipe"] });
    await new Promise((listening, failed) => {
      server.stderr.on("data", (chunk) => {
        log += chunk;
        if (chunk.includes("Server listening")) listening();
      });
      server.on("error", failed).on("exit", () => failed(new Error(`sshd ended: ${log}`)));
    });
  }

  function dropConnections() {
    for (const pid of sshdProcessesBelow(server.pid)) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It has just ended by itself.
      }
    }
  }

  async function halt() {
    if (server.exitCode !== null || server.signalCode !== null) return;
    dropConnections();
    server.kill();
    await once(server, "exit");
    server.stderr.destroy();
  }

  await start();
  writeFileSync(file("known_hosts"), `[127.0.0.1]:${port} ${hostKey}`);
  return {
    port,
    user: username,
    /** For `sandbox.ssh` in a config. Add a `workspaceRoot`. */
    settings: {
      target: `${username}@127.0.0.1:${port}`,
      identityFile: file("user"),
      knownHostsFile: file("known_hosts"),
      updateHostKeys: false,
    },
    /** How many connections have logged in. */
    logins: () => log.split("Accepted publickey").length - 1,
    dropConnections,
    /** Ends the server and its connections, until `restart`. */
    halt,
    async restart({ newHostKey = false } = {}) {
      await halt();
      if (newHostKey) makeKey(file("host"));
      await start();
    },
    async stop() {
      await halt();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

function makeKey(path) {
  rmSync(path, { force: true });
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path]);
  return readFileSync(`${path}.pub`, "utf8");
}

async function unusedPort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

function sshdProcessesBelow(parent) {
  const read = (path) => {
    try {
      return readFileSync(`/proc/${path}`, "utf8");
    } catch {
      return "";
    }
  };
  const children = read(`${parent}/task/${parent}/children`).match(/\d+/g) ?? [];
  return children
    .filter((pid) => read(`${pid}/comm`).startsWith("sshd"))
    .flatMap((pid) => [Number(pid), ...sshdProcessesBelow(pid)]);
}
