import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Clock } from "@holdfast/registry-core";
import { Relay } from "./relay.js";
import { inputOf, type StartTransport, type TransportExit, withTail } from "./transport.js";

/** How long the pipes may be silent after the exit before they are taken for another's. */
const LINGER_MS = 500;

export const startPiped: StartTransport = ({ argv, env, cwd }, request, clock) => {
  const [program = "", ...args] = argv;
  // Detached, it has no terminal of ours to type into, and can be ended with its children.
  const child = spawn(program, args, { env, cwd, detached: true });
  const stdout = new Relay(child.stdout, request.stdout);
  const stderr = new Relay(child.stderr, request.stderr);
  let tail: Buffer = Buffer.alloc(0);

  const ended = new Promise<TransportExit>((resolve) => {
    child.on("error", ({ message }) => {
      const place = cwd === undefined ? "" : ` in ${cwd}`;
      resolve({ exitCode: null, failure: `${program} could not be started${place}: ${message}` });
    });
    child.on("close", (exitCode, signal) => {
      if (exitCode !== null) resolve({ exitCode });
      else resolve({ exitCode, failure: `${program} was ended by ${signal}.` });
    });
  });

  if (child.pid !== undefined) {
    child.stdout.on("data", (chunk: Buffer) => stdout.write(chunk));
    child.stderr.on("data", (chunk: Buffer) => {
      tail = withTail(tail, chunk);
      stderr.write(chunk);
    });
    child.once("exit", () => closeWhenSilent(child, [stdout, stderr], clock));
    // A command need not read all of its input.
    child.stdin.on("error", () => undefined);
    const input = inputOf(request);
    if (input) input.pipe(child.stdin);
    else child.stdin.end();
    void ended.then(() => input?.unpipe(child.stdin));
  }

  const closePipes = (): void => {
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const hasExited = (): boolean => child.exitCode !== null || child.signalCode !== null;
  return {
    ended,
    pid: child.pid,
    hasExited,
    errorTail: () => tail.toString(),
    stopWaitingForSinks() {
      stdout.stopWaiting();
      stderr.stopWaiting();
      if (hasExited()) closePipes();
      else child.once("exit", () => setImmediate(closePipes));
    },
  };
};

/** A daemon that the transport left running may hold its pipes open for ever. */
function closeWhenSilent(
  child: ChildProcessWithoutNullStreams,
  relays: readonly Relay[],
  clock: Clock,
): void {
  const progress = (): number => relays.reduce((sum, { count }) => sum + count, 0);
  let isClosed = false;
  let cancel = checkLater();
  child.once("close", () => {
    isClosed = true;
    cancel();
  });

  function checkLater(): () => void {
    const before = progress();
    // After the timer, the event loop gets one more look at the pipes.
    return clock.after(LINGER_MS, () => setImmediate(check, before));
  }

  function check(before: number): void {
    if (isClosed) return;
    if (progress() > before || relays.some(({ isPaused }) => isPaused)) {
      cancel = checkLater();
      return;
    }
    child.stdout.destroy();
    child.stderr.destroy();
  }
}
