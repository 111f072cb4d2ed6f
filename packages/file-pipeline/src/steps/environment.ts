import type { Caller, Clock } from "@holdfast/registry-core";
import type { FileLimits } from "../config.js";
import type { InstanceCall, Instances } from "../instances-port.js";
import { detect, type Detected } from "../io/detect.js";
import { Gate } from "../io/gate.js";
import type { Bytes } from "../io/streams.js";
import type { TempFile, TempSpace } from "../io/temp-space.js";
import type { Role } from "../types/plugins.js";
import type { Request } from "./types.js";

export interface Inspected {
  readonly file: TempFile;
  readonly metadata: Detected;
}

/** `caller` is set for a call that is made from inside another. */
export type InnerRequest = Request & { readonly caller?: Caller | undefined };

/** What every step of one host works with. */
export class Environment {
  readonly instances: Instances;
  readonly space: TempSpace;
  readonly clock: Clock;
  readonly limits: () => FileLimits;
  readonly #inspecting = new Gate("to be inspected");
  readonly #processing = new Map<string, Gate>();

  constructor(parts: Pick<Environment, "instances" | "space" | "clock" | "limits">) {
    this.instances = parts.instances;
    this.space = parts.space;
    this.clock = parts.clock;
    this.limits = parts.limits;
  }

  call<R>(
    instance: string,
    role: Role,
    verb: string,
    { requestId, signal, caller }: InnerRequest,
    work: (call: InstanceCall) => R | Promise<R>,
  ): Promise<R> {
    const label = `${verb} with "${instance}"`;
    return this.instances.run(instance, { label, role, requestId, signal, caller }, work);
  }

  async saveAndDetect(
    source: Bytes | AsyncIterable<Uint8Array>,
    maxBytes: number,
    signal: AbortSignal | undefined,
  ): Promise<Inspected> {
    const file = await this.space.save(source, maxBytes, signal);
    try {
      const inspect = (): Promise<Detected> => detect(file, this.limits().maxPixels);
      return { file, metadata: Object.freeze(await this.#inspecting.run(signal, inspect)) };
    } catch (error) {
      await file.remove();
      throw error;
    }
  }

  /** Each instance has a queue of its own, so that one which hangs stops no other. */
  async inTurn<T>({ instance, signal }: InstanceCall, task: () => Promise<T>): Promise<T> {
    const gate = this.#processing.get(instance.id) ?? new Gate(`for "${instance.id}"`);
    this.#processing.set(instance.id, gate);
    try {
      return await gate.run(signal, task);
    } finally {
      const isCurrent = this.#processing.get(instance.id) === gate;
      if (isCurrent && gate.isIdle) this.#processing.delete(instance.id);
    }
  }
}
