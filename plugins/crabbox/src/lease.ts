import { randomBytes } from "node:crypto";
import { HoldfastError, isHoldfastError, isPlainObject } from "@holdfast/registry-core";
import { runProcess } from "@holdfast/sandbox/backend-kit";
import type { Settings } from "./settings.js";

const SECONDS = { exec: 10, warmup: 600, inspect: 60, stop: 300 };
const LEASE_ID = /^cbx_[0-9a-f]{12}$/;
const READY_STATES = new Set(["started", "running", "ready"]);

/**
 * Crabbox refuses a terminal as its input, so the keys reach it raw through a pipe. `cat` is in the
 * background so that the end does not wait for one more key; it goes when the terminal closes.
 */
const THROUGH_A_PIPE =
  '[ -t 0 ] || exec "$@"; stty raw -echo; exec 3<&0; { cat <&3 & } | "$@" 3<&-';

export interface LeaseStatus {
  ready: boolean;
  state: string;
}

export function newLeaseId(): string {
  return `cbx_${randomBytes(6).toString("hex")}`;
}

/** One lease, through the `crabbox` command. */
export class Lease {
  readonly id: string;
  readonly #settings: Settings;
  readonly #ownerDir: string;

  /** Crabbox admits only callers in `ownerDir`, the workspace that first asked for the lease. */
  constructor(settings: Settings, id: string, ownerDir: string) {
    // Crabbox would take anything else for a slug, which may name another machine.
    if (!LEASE_ID.test(id)) throw failure(`"${id}" is not the id of a Crabbox lease.`);
    this.id = id;
    this.#settings = settings;
    this.#ownerDir = ownerDir;
  }

  /** The local process for one remote command. Crabbox checks its claim as that starts. */
  transport(
    remoteCommand: string,
    tty = false,
  ): { argv: string[]; env: NodeJS.ProcessEnv; cwd: string } {
    const flags = ["--id", this.id, ...(tty ? ["--pty"] : [])];
    const transport = this.#process(["exec", ...flags, "--", "/bin/sh", "-c", remoteCommand]);
    if (!tty) return transport;
    return { ...transport, argv: ["/bin/sh", "-c", THROUGH_A_PIPE, "sh", ...transport.argv] };
  }

  /** Offline, so that no machine is leased that could not be used or given back. */
  async checkSupport(): Promise<void> {
    const { provider } = this.#settings;
    const unsupported = (reason: string, cause?: unknown): HoldfastError =>
      new HoldfastError("CRABBOX_UNSUPPORTED", `Crabbox cannot run a sandbox: ${reason}`, {
        remedy: 'Upgrade Crabbox, or choose a provider that can, such as "daytona".',
        cause,
      });

    const flags = ["--check", ...flag("--provider", provider)];
    const report = await this.#json("exec", flags).catch((error: unknown) => {
      throw isHoldfastError(error, "CRABBOX_FAILED") ? unsupported(error.problem, error) : error;
    });
    const lacking = ["execution", "currentRepoStop"].filter((name) => report[name] !== true);
    if (lacking.length > 0) {
      throw unsupported(`${provider ?? "its provider"} lacks ${lacking.join(" and ")}.`);
    }
  }

  /** Leases the machine, or resumes it if this id has one. */
  async warmUp(): Promise<void> {
    const { provider, class: size, ttl, idleTimeout } = this.#settings;
    await this.#run("warmup", [
      ...flag("--provider", provider),
      ...flag("--class", size),
      ...flag("--lease-id", this.id),
      ...flag("--slug", "holdfast-sandbox"),
      "--keep",
      ...flag("--ttl", ttl),
      ...flag("--idle-timeout", idleTimeout),
    ]);
  }

  async status(): Promise<LeaseStatus> {
    const record = await this.#json("inspect", ["--id", this.id, "--json"]);
    if (record.id !== this.id) throw failure(`crabbox inspect did not describe ${this.id}.`);
    const state = typeof record.state === "string" ? record.state : "unknown";
    return { ready: record.ready === true || READY_STATES.has(state), state };
  }

  /** True only on Crabbox's word. A lease that cannot be inspected may still have a machine. */
  isReleased(): Promise<boolean> {
    return this.status().then(
      ({ state }) => state === "released",
      () => false,
    );
  }

  async stop(): Promise<void> {
    await this.#run("stop", ["--current-repo", "--id", this.id]);
  }

  #process(args: string[]): ReturnType<Lease["transport"]> {
    // The provider's credentials are in the environment. They reach Crabbox, and no command.
    return { argv: [this.#settings.binary, ...args], env: process.env, cwd: this.#ownerDir };
  }

  async #run(command: keyof typeof SECONDS, flags: string[]): Promise<string> {
    const signal = AbortSignal.timeout(SECONDS[command] * 1000);
    const options = { ...this.#process([command, ...flags]), signal, allowFailure: true };
    const { stdout, stderr, code } = await runProcess(options).catch((cause: unknown) => {
      if (signal.aborted) throw failure(`crabbox ${command} took over ${SECONDS[command]} s.`);
      if (!isHoldfastError(cause, "SANDBOX_PROGRAM_MISSING")) throw cause;
      throw new HoldfastError(cause.code, cause.problem, {
        remedy: "Install Crabbox, or set plugins.entries.crabbox.config.sandbox.binary.",
        cause,
      });
    });
    if (code === 0) return stdout.toString();
    throw failure(`crabbox ${command} failed (${stderr.toString().trim() || `code ${code}`}).`);
  }

  async #json(command: "exec" | "inspect", flags: string[]): Promise<Record<string, unknown>> {
    const text = await this.#run(command, flags);
    try {
      const value: unknown = JSON.parse(text);
      if (isPlainObject(value)) return value;
    } catch {
      // The text is left out of the error, since a record holds the machine's address.
    }
    throw failure(`crabbox ${command} did not print a JSON object.`);
  }
}

export function failure(problem: string): HoldfastError {
  return new HoldfastError("CRABBOX_FAILED", problem, { pluginId: "crabbox" });
}

function flag(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [name, value];
}
