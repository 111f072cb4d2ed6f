import { type Hold, HoldfastError, type Registry } from "@holdfast/registry-core";
import { Command, type CommandSite } from "./exec/command.js";
import { checkRequest } from "./exec/request.js";
import type { Turnstile } from "./exec/turnstile.js";
import { guardedBridge } from "./runtimes/files.js";
import { whileCurrent } from "./runtimes/leases.js";
import type { WarmRuntime } from "./runtimes/warm.js";
import type { Sandbox } from "./types/service.js";

export interface Opening {
  readonly registry: Registry;
  readonly turnstile: Turnstile;
  /** Already entered. The sandbox leaves it, and releases `hold`, when it closes. */
  readonly runtime: WarmRuntime;
  readonly hold: Hold;
  readonly onClosed: () => void;
}

export function openSandbox({ registry, turnstile, runtime, hold, onClosed }: Opening): Sandbox {
  const { row, handle, params, use, bridge } = runtime.provisioned;
  const commands = new Set<Command>();
  const running = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;

  async function whileOpen<T>(work: () => Promise<T>): Promise<T> {
    if (closing) throw new HoldfastError("SANDBOX_CLOSED", "This sandbox has been closed.");
    const result = work();
    running.add(result);
    try {
      return await result;
    } finally {
      running.delete(result);
    }
  }

  const fs = guardedBridge(bridge, (work) => whileOpen(() => whileCurrent(use, work)));
  const site: CommandSite = {
    registry,
    turnstile,
    handle,
    fs,
    assertCurrent: use.assertCurrent,
    doubtHandle: () => void runtime.cool(),
    track(work) {
      // It may outlast the sandbox, and neither the runtime nor the plugin may go before it does.
      runtime.enter();
      const own = hold.extend(`a command in the sandbox ${row.runtimeId}`);
      const done = (): void => {
        void runtime.leave();
        void own.release();
      };
      work.then(done, done);
    },
  };

  async function end(): Promise<void> {
    for (const command of commands) command.stop("aborted");
    await Promise.allSettled(running);
    await runtime.leave();
    void hold.release();
    onClosed();
  }
  const close = (): Promise<void> => (closing ??= end());

  return {
    backendId: row.backendId,
    runtimeId: row.runtimeId,
    scopeKey: row.scopeKey,
    workdir: handle.workdir,
    config: params.cfg,
    fs,
    exec: (request) =>
      whileOpen(async () => {
        checkRequest(request);
        const command = new Command(site, request);
        commands.add(command);
        return command.run().finally(() => commands.delete(command));
      }),
    close,
    [Symbol.asyncDispose]: close,
  };
}
