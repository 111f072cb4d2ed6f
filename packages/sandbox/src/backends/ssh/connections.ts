import { existsSync, readdirSync, rmSync, unlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import { hostClosing } from "../../errors.js";
import { isCommandFailure, nameRemoteFailure } from "../../remote-shell/failures.js";
import { createRemoteShellSandboxSession } from "../../remote-shell/session.js";
import type { RemoteShellSandboxSession } from "../../remote-shell/types.js";
import { makePrivateDir } from "../../shell/private-dir.js";
import { runProcess } from "../../shell/run-process.js";
import type { SandboxSshConfig } from "../../types/config.js";
import { hasInlineKeys, writeSshConfig } from "./config-file.js";
import { explainSshFailure } from "./failures.js";
import { formatTarget, parseTarget } from "./target.js";

/** sshd allows 10 by default, and counts a stopped command's until its processes are gone. */
const SESSIONS_PER_CONNECTION = 6;
/** A socket's path has about 100 bytes, and we and ssh add up to 45 to the directory's. */
const MAX_TEMP_DIR_BYTES = 55;
const LOGIN_TIMEOUT_MS = 30_000;
const EXIT_TIMEOUT_MS = 5000;

interface Connection {
  /** A connection serves only the settings that it logged in with. */
  readonly settings: string;
  readonly command: string;
  readonly socket: string;
  sessions: number;
  login?: Promise<void> | undefined;
}

/** The shared connections of one host, each a master process of the system's ssh. */
export class SshConnections {
  readonly #env: NodeJS.ProcessEnv;
  readonly #connections: Connection[] = [];
  #dir: string | undefined;
  #sessionCount = 0;
  #closed = false;

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
  }

  async openSession(
    ssh: SandboxSshConfig,
    assertCurrent?: () => void,
  ): Promise<RemoteShellSandboxSession> {
    if (this.#closed) throw hostClosing();
    const target = parseTarget(ssh.target);
    const connection = this.#connectionWithRoom(ssh);
    const dir = dirname(connection.socket);
    // Keys are on disk only while a session needs them. A config without any serves the next too.
    const ownsFiles = hasInlineKeys(ssh);
    const prefix = ownsFiles
      ? `session-${this.#sessionCount++}-`
      : `${basename(connection.socket)}-`;
    let config: string;
    connection.sessions++;
    const session = createRemoteShellSandboxSession({
      assertCurrent,
      buildCommand: ({ remoteCommand, tty }) => {
        const terminal = tty ? ["-tt", "-o", "RequestTTY=force"] : ["-T", "-o", "RequestTTY=no"];
        const argv = [ssh.command, "-F", config, ...terminal, target.host, remoteCommand];
        return { argv, env: this.#env };
      },
      // An overlap takes one more of sshd's sessions, which a busy connection cannot spare.
      mayOverlap: () => connection.sessions === 1,
      async dispose() {
        connection.sessions--;
        const names = ownsFiles && existsSync(dir) ? readdirSync(dir) : [];
        for (const name of names) if (name.startsWith(prefix)) unlinkSync(join(dir, name));
      },
    });
    try {
      config = writeSshConfig(dir, ssh, { controlPath: connection.socket, prefix });
      // Clients that start together would each log in, and complain on their command's stderr.
      if (!existsSync(connection.socket)) {
        connection.login ??= logIn(session, formatTarget(target)).finally(() => {
          connection.login = undefined;
        });
      }
      await connection.login;
      return session;
    } catch (error) {
      await session.dispose();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled(this.#connections.splice(0).map((each) => this.#end(each)));
    if (this.#dir) rmSync(this.#dir, { recursive: true, force: true });
  }

  async #end({ command, socket, login }: Connection): Promise<void> {
    await login;
    if (!existsSync(socket)) return;
    const argv = [
      command,
      "-F",
      "/dev/null",
      "-S",
      socket.replaceAll("%", "%%"),
      "-O",
      "exit",
      "x",
    ];
    await runProcess({ argv, env: this.#env, signal: AbortSignal.timeout(EXIT_TIMEOUT_MS) });
  }

  #connectionWithRoom(ssh: SandboxSshConfig): Connection {
    const settings = JSON.stringify(ssh);
    const dir = this.#privateDir();
    const found = this.#connections.find(
      (each) => each.settings === settings && each.sessions < SESSIONS_PER_CONNECTION,
    );
    if (found) return found;
    const socket = join(dir, String(this.#connections.length));
    const connection = { settings, command: ssh.command, socket, sessions: 0 };
    this.#connections.push(connection);
    return connection;
  }

  #privateDir(): string {
    if (this.#dir && existsSync(this.#dir)) return this.#dir;
    // Also after a cleaner of /tmp has taken the old one, whose name anyone may now claim.
    this.#connections.length = 0;
    const preferred = this.#env["TMPDIR"];
    const fits = preferred && Buffer.byteLength(preferred) <= MAX_TEMP_DIR_BYTES;
    return (this.#dir = makePrivateDir(fits ? preferred : "/tmp", "ssh"));
  }
}

async function logIn(session: RemoteShellSandboxSession, target: string): Promise<void> {
  const signal = AbortSignal.timeout(LOGIN_TIMEOUT_MS);
  try {
    // It has no effect, and other runtimes may be waiting for it, so it is not this one's to refuse.
    await session.runCommand({ remoteCommand: ":", isCleanup: true, signal });
  } catch (error) {
    if (signal.aborted) {
      const problem = `The SSH host ${target} gave no shell within ${LOGIN_TIMEOUT_MS / 1000} s.`;
      throw new HoldfastError("SANDBOX_SSH_UNREACHABLE", problem, { retryable: true });
    }
    if (!isCommandFailure(error)) throw error;
    throw explainSshFailure(target, error) ?? nameRemoteFailure(`Logging in to ${target}`, error);
  }
}
