import { Readable } from "node:stream";
import { deferred, messageOf, type Registry } from "@holdfast/registry-core";
import { whileCurrent } from "../runtimes/leases.js";
import type {
  SandboxBackendExecSpec,
  SandboxBackendHandle,
  SandboxProcessCleanup,
} from "../types/backend.js";
import type { SandboxFsBridge } from "../types/bridge.js";
import type { SandboxExecRequest, SandboxExecResult, SandboxStopReport } from "../types/service.js";
import { startPiped } from "./piped.js";
import { allowedWorkdir } from "./request.js";
import { signalGroup, type StartTransport, type Transport } from "./transport.js";
import type { Turnstile } from "./turnstile.js";

const TERMINATE_MS = 15_000;
/** Between SIGTERM and SIGKILL, for a transport that tidies up. */
const KILL_AFTER_MS = 1000;

type StopReason = "timed-out" | "aborted";

/** Where a command runs. */
export interface CommandSite {
  readonly registry: Registry;
  readonly turnstile: Turnstile;
  readonly handle: SandboxBackendHandle;
  readonly fs: SandboxFsBridge;
  readonly assertCurrent: () => void;
  /** The handle may be stale, so the next request should ask its factory again. */
  readonly doubtHandle: () => void;
  /** Keeps the backend's plugin until `work`, which no one waits for, has settled. */
  readonly track: (work: Promise<unknown>) => void;
}

/** One command, from the queue to the backend's `finalizeExec`. */
export class Command {
  readonly #site: CommandSite;
  readonly #request: SandboxExecRequest;
  readonly #stopping = new AbortController();
  readonly #stopped = deferred<StopReason>();
  #reason: StopReason | undefined;
  #transport: Transport | undefined;

  constructor(site: CommandSite, request: SandboxExecRequest) {
    this.#site = site;
    this.#request = request;
  }

  stop(reason: StopReason): void {
    this.#reason ??= reason;
    this.#stopped.resolve(reason);
    this.#stopping.abort();
  }

  async run(): Promise<SandboxExecResult> {
    const unwatch = this.#watch();
    try {
      const work = this.#site.turnstile.run(() => this.#execute(), this.#stopping.signal);
      this.#site.track(work);
      // Preparing cannot be cancelled and may take long, but nothing is spawned after a stop.
      const early = this.#stopped.promise.then((it) => (this.#transport ? work : unstarted(it)));
      return await Promise.race([work, early]);
    } catch (error) {
      if (this.#reason && !this.#transport) return unstarted(this.#reason);
      throw error;
    } finally {
      unwatch();
    }
  }

  #watch(): () => void {
    const { timeoutMs, signal, stdin, stdout, stderr } = this.#request;
    const abort = (): void => this.stop("aborted");
    const cancelTimer =
      timeoutMs && this.#site.registry.clock.after(timeoutMs, () => this.stop("timed-out"));
    const sinks = [...new Set([stdout, stderr])].filter((sink) => sink !== undefined);
    const source = stdin instanceof Readable ? stdin : undefined;
    if (signal?.aborted || sinks.some((sink) => sink.destroyed)) abort();
    signal?.addEventListener("abort", abort);
    source?.on("error", abort);
    for (const sink of sinks) sink.on("error", abort).on("close", abort);
    return () => {
      if (cancelTimer) cancelTimer();
      signal?.removeEventListener("abort", abort);
      source?.off("error", abort);
      for (const sink of sinks) sink.off("error", abort).off("close", abort);
    };
  }

  async #execute(): Promise<SandboxExecResult> {
    const { handle, assertCurrent } = this.#site;
    const { terminal } = this.#request;
    assertCurrent();
    const start = terminal
      ? await (await import("./terminal.js")).terminalStarter(terminal)
      : startPiped;
    const env = { ...handle.env, ...this.#request.env };
    const cleanup = handle.prepareProcessCleanup?.(env);
    const spec = await whileCurrent(this.#site, () => this.#build(cleanup?.env ?? env));

    let result: SandboxExecResult | undefined;
    try {
      spec.assertCurrent?.();
      result = await this.#supervise(spec, start, cleanup);
      return result;
    } finally {
      await this.#finalize(spec, result);
    }
  }

  async #build(env: Record<string, string>): Promise<SandboxBackendExecSpec> {
    const { handle, fs, doubtHandle } = this.#site;
    const { command, workdir: asked, terminal } = this.#request;
    const workdir = asked ? await allowedWorkdir(handle, fs, asked) : handle.workdir;
    try {
      return await handle.buildExecSpec({ command, workdir, env, usePty: terminal !== undefined });
    } catch (error) {
      if (asked) handle.discardPreparedWorkdir?.(workdir);
      doubtHandle();
      throw error;
    }
  }

  async #supervise(
    spec: SandboxBackendExecSpec,
    start: StartTransport,
    cleanup: SandboxProcessCleanup | undefined,
  ): Promise<SandboxExecResult> {
    if (this.#reason) return unstarted(this.#reason);
    this.#site.assertCurrent();
    spec.assertCurrent?.();
    let transport: Transport;
    try {
      transport = this.#transport = start(spec, this.#request, this.#site.registry.clock);
    } catch (error) {
      const cause = `${spec.argv[0] ?? "An empty argv"} could not be started: ${messageOf(error)}`;
      return this.#transportFailed(cause, { stopConfirmed: true });
    }
    this.#offerTerminal(transport);

    const end = await Promise.race([transport.ended, this.#stopped.promise]);
    if (typeof end === "string") {
      return { outcome: end, exitCode: null, ...(await this.#halt(transport, cleanup)) };
    }
    const cause =
      end.exitCode === null ? end.failure : await this.#causeOf(spec, end.exitCode, transport);
    if (cause === undefined) return { outcome: "exited", exitCode: end.exitCode as number };
    if (transport.pid === undefined) return this.#transportFailed(cause, { stopConfirmed: true });
    return this.#transportFailed(cause, await this.#terminate(cleanup));
  }

  #offerTerminal({ terminal }: Transport): void {
    try {
      if (terminal) this.#request.terminal?.onOpen?.(terminal);
    } catch (error) {
      this.#warn("A terminal's onOpen failed", error);
      this.stop("aborted");
    }
  }

  async #causeOf(
    spec: SandboxBackendExecSpec,
    exitCode: number,
    transport: Transport,
  ): Promise<string | undefined> {
    if (exitCode === 0 || !spec.transportFailure) return undefined;
    try {
      return await spec.transportFailure({ exitCode, stderrTail: transport.errorTail() });
    } catch (error) {
      return `The exit code ${exitCode} could not be checked: ${messageOf(error)}`;
    }
  }

  #transportFailed(cause: string, stop: SandboxStopReport): SandboxExecResult {
    this.#site.doubtHandle();
    const safeCause = this.#site.registry.secrets.redact(cause);
    return { outcome: "transport-failed", exitCode: null, cause: safeCause, ...stop };
  }

  /** Inside the runtime first, since a backend may find the processes through the transport. */
  async #halt(
    transport: Transport,
    cleanup: SandboxProcessCleanup | undefined,
  ): Promise<SandboxStopReport> {
    transport.stopWaitingForSinks();
    const report = await this.#terminate(cleanup);
    signalGroup(transport, "SIGTERM");
    const { clock } = this.#site.registry;
    const cancelKill = clock.after(KILL_AFTER_MS, () => signalGroup(transport, "SIGKILL"));
    await transport.ended;
    cancelKill();
    return report;
  }

  async #terminate(cleanup: SandboxProcessCleanup | undefined): Promise<SandboxStopReport> {
    if (!cleanup) {
      const stopFailure = "The backend cannot stop processes, so only the transport was ended.";
      return { stopConfirmed: false, stopFailure };
    }
    const { registry, track } = this.#site;
    const late = deferred();
    const cancelTimer = registry.clock.after(TERMINATE_MS, () =>
      late.reject(new Error(`The sandbox did not answer within ${TERMINATE_MS / 1000} s.`)),
    );
    try {
      const terminated = cleanup.terminate();
      track(terminated);
      await Promise.race([terminated, late.promise]);
      return { stopConfirmed: true };
    } catch (error) {
      return { stopConfirmed: false, stopFailure: registry.secrets.redact(messageOf(error)) };
    } finally {
      cancelTimer();
    }
  }

  async #finalize(
    spec: SandboxBackendExecSpec,
    result: SandboxExecResult | undefined,
  ): Promise<void> {
    try {
      await this.#site.handle.finalizeExec?.({
        status: result?.outcome === "exited" ? "completed" : "failed",
        exitCode: result?.exitCode ?? null,
        timedOut: result?.outcome === "timed-out",
        token: spec.finalizeToken,
      });
    } catch (error) {
      // The command has run, and its caller must learn how it ended.
      this.#warn("Tidying up after a command failed", error);
    }
  }

  #warn(what: string, error: unknown): void {
    const { registry, handle } = this.#site;
    registry.logger.warn(`${what} in the sandbox "${handle.runtimeId}": ${messageOf(error)}`);
  }
}

function unstarted(outcome: StopReason): SandboxExecResult {
  return { outcome, exitCode: null, stopConfirmed: true };
}
