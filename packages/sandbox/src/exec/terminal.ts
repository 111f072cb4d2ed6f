import { HoldfastError, messageOf } from "@holdfast/registry-core";
import type { IPty } from "node-pty";
import type { SandboxTerminalRequest } from "../types/service.js";
import { Relay } from "./relay.js";
import { inputOf, type StartTransport, type TransportExit, withTail } from "./transport.js";

const EXIT_CHECK_MS = 20;

/** Loads node-pty, so that starting the transport takes no further wait. */
export async function terminalStarter(terminal: SandboxTerminalRequest): Promise<StartTransport> {
  const { spawn } = await import("node-pty").catch((cause: unknown) => {
    const problem = `A terminal needs node-pty, which could not be loaded (${messageOf(cause)}).`;
    const remedy = "Install it beside the host with: npm install node-pty";
    throw new HoldfastError("SANDBOX_NO_TERMINAL", problem, { remedy, cause });
  });

  return ({ argv, env, cwd }, request) => {
    const [program = "", ...args] = argv;
    const { cols, rows } = terminal;
    const name = env["TERM"] ?? "xterm-256color";
    const pty = spawn(program, args, {
      name,
      cols,
      rows,
      env,
      ...(cwd && { cwd }),
      encoding: null,
    });
    const relay = new Relay(pty, request.stdout);
    const input = inputOf(request);
    const exitCheck = readOnAfterExit(pty, relay);
    let tail: Buffer = Buffer.alloc(0);
    let hasExited = false;

    const write = (data: string | Buffer): void => {
      if (!hasExited) pty.write(data);
    };
    pty.onData((data) => {
      // With no encoding, it gives bytes.
      const chunk = data as unknown as Buffer;
      tail = withTail(tail, chunk);
      relay.write(chunk);
    });
    input?.on("data", write).resume();

    const ended = new Promise<TransportExit>((resolve) => {
      pty.onExit(({ exitCode, signal }) => {
        hasExited = true;
        clearInterval(exitCheck);
        input?.off("data", write).pause();
        if (!signal) resolve({ exitCode });
        else resolve({ exitCode: null, failure: `${program} was ended by signal ${signal}.` });
      });
    });
    return {
      ended,
      pid: pty.pid,
      hasExited: () => hasExited,
      errorTail: () => tail.toString(),
      stopWaitingForSinks: () => relay.stopWaiting(),
      terminal: {
        write,
        resize(newCols, newRows) {
          if (!hasExited && isAlive(pty.pid)) pty.resize(newCols, newRows);
        },
      },
    };
  };
}

/** node-pty drops what is still unread 200 ms after the exit, so a full sink must then take it. */
function readOnAfterExit(pty: IPty, relay: Relay): NodeJS.Timeout {
  return setInterval(() => {
    if (relay.isPaused && !isAlive(pty.pid)) relay.flush();
  }, EXIT_CHECK_MS);
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
