import { Readable } from "node:stream";
import type { Clock } from "@holdfast/registry-core";
import type { SandboxBackendExecSpec } from "../types/backend.js";
import type { SandboxExecRequest, SandboxTerminal } from "../types/service.js";

const TAIL_BYTES = 4096;

/** `failure` is set if the transport never started, or a signal ended it. */
export type TransportExit = { exitCode: number } | { exitCode: null; failure: string };

/** The local process that reaches a runtime. It leads a process group of its own. */
export interface Transport {
  /** Resolves when the process has ended and its output has been passed on. */
  readonly ended: Promise<TransportExit>;
  readonly pid: number | undefined;
  readonly terminal?: SandboxTerminal;
  hasExited(): boolean;
  errorTail(): string;
  /** From now on, a sink that is slow cannot delay the end. */
  stopWaitingForSinks(): void;
}

export type StartTransport = (
  spec: SandboxBackendExecSpec,
  request: SandboxExecRequest,
  clock: Clock,
) => Transport;

export function withTail(tail: Buffer, chunk: Buffer): Buffer {
  return Buffer.concat([tail, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
}

export function inputOf({ stdin }: SandboxExecRequest): Readable | undefined {
  return typeof stdin === "string" || Buffer.isBuffer(stdin) ? Readable.from([stdin]) : stdin;
}

export function signalGroup(transport: Transport, signal: NodeJS.Signals): void {
  // Once it has been reaped, its id may be another process's.
  if (transport.pid === undefined || transport.hasExited()) return;
  try {
    process.kill(-transport.pid, signal);
  } catch {
    // It has ended since.
  }
}
