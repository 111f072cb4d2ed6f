// oxlint-disable vitest/no-standalone-expect -- The methods run inside the suite's tests.
import { randomUUID } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { expect } from "vitest";
import { watched } from "../io/streams.js";
import { snapshotJson } from "../steps/results.js";
import type {
  Config,
  Context,
  Definition,
  InstanceServices,
  Locator,
  StoragePlugin,
} from "../types/plugins.js";
import { servicesWith } from "./services.js";

export interface StorageSubject {
  definition: Definition<"storage">;
  /** As `createInstance` gets it: without secrets, and with an absolute local directory. */
  config?: Config | undefined;
  /** What `services.readSecrets()` gives. */
  secrets?: Config | undefined;
  /** Runs after the test's files have been deleted. */
  close?(): void | Promise<void>;
}

/** It may give a reason why it does not apply to this storage. */
export type Check = (trial: Trial) => Promise<string | void>;

export interface Saved {
  storageKey: string;
  locator: Locator;
}

export interface WriteOptions {
  operationId?: string;
  signal?: AbortSignal;
  /** Runs when half of the content has been read. A throw fails the stream. */
  halfway?: () => void;
}

const CHUNK_BYTES = 64 * 1024;

export async function runCheck(check: Check, subject: StorageSubject): Promise<string | void> {
  const logged: string[] = [];
  const trial = new Trial(subject, await servicesWith(subject.secrets ?? {}, logged), logged);
  try {
    await trial.start();
    return await check(trial);
  } finally {
    await trial.end().finally(() => subject.close?.());
  }
}

/** One instance of a storage, called as the host calls it. */
export class Trial {
  readonly subject: StorageSubject;
  readonly logged: string[];
  readonly prefix = `conformance-${randomUUID()}`;
  readonly #services: InstanceServices;
  readonly #written = new Map<string, Locator>();
  #runtime: StoragePlugin | undefined;

  constructor(subject: StorageSubject, services: InstanceServices, logged: string[]) {
    this.subject = subject;
    this.logged = logged;
    this.#services = services;
  }

  get storage(): StoragePlugin {
    return this.#runtime as StoragePlugin;
  }

  /** Starts a runtime in place of the one before it, with the same state. */
  async start(): Promise<void> {
    await this.#runtime?.dispose?.();
    const { definition, config = {} } = this.subject;
    const input = { id: "conformance", config: Object.freeze({ ...config }) };
    this.#runtime = await definition.createInstance({ ...input, services: this.#services });
  }

  context(signal: AbortSignal = new AbortController().signal): Context {
    return { signal, requestId: randomUUID(), log: (event) => void this.logged.push(event) };
  }

  /** The file of a write that never gave a locator. */
  unanswered(name: string): Saved {
    return { storageKey: `${this.prefix}/${name}`, locator: null };
  }

  async write(name: string, bytes: Uint8Array, options: WriteOptions = {}): Promise<Saved> {
    const { operationId = randomUUID(), signal, halfway } = options;
    const { storageKey } = this.unanswered(name);
    const file = {
      metadata: Object.freeze({
        mimeType: null,
        byteSize: bytes.length,
        width: null,
        height: null,
      }),
      openRead: async () => watched(streamOf(bytes, halfway), { signal }),
    };
    if (!this.#written.has(storageKey)) this.#written.set(storageKey, null);
    const input = { operationId, fileId: operationId, storageKey, file };
    const result = await this.storage.write(input, this.context(signal));
    const locator = snapshotJson(result?.locator ?? null) as Locator;
    expect(typeof locator, "the locator's type as JSON").toMatch(/^(string|object)$/);
    this.#written.set(storageKey, locator);
    return { storageKey, locator };
  }

  async open(saved: Saved): Promise<ReadableStream<Uint8Array>> {
    const result = await this.storage.read({ ...saved, mode: "stream" }, this.context());
    if (result.type === "stream") return result.stream;
    throw new Error('read() must give a stream in the mode "stream".');
  }

  async expectContent(saved: Saved, bytes: Uint8Array): Promise<void> {
    const found = await buffer(await this.open(saved));
    expect(found.length, `the size of ${saved.storageKey}`).toBe(bytes.length);
    expect(found.equals(bytes), `the bytes of ${saved.storageKey}`).toBe(true);
  }

  async expectMissing(saved: Saved): Promise<void> {
    await expect(this.open(saved)).rejects.toMatchObject(pluginErrorOf("NOT_FOUND"));
  }

  async delete(saved: Saved): Promise<void> {
    try {
      await this.storage.delete({ ...saved, operationId: randomUUID() }, this.context());
    } catch (error) {
      expect(error).toMatchObject(pluginErrorOf("NOT_FOUND"));
    }
  }

  async end(): Promise<void> {
    try {
      for (const [storageKey, locator] of this.#written) await this.delete({ storageKey, locator });
    } finally {
      await this.#runtime?.dispose?.();
    }
  }
}

export function pluginErrorOf(code: string): object {
  return { name: "PluginError", code, retryable: expect.any(Boolean) };
}

function streamOf(
  bytes: Uint8Array,
  halfway: (() => void) | undefined,
): ReadableStream<Uint8Array> {
  let sent = 0;
  return new ReadableStream(
    {
      pull(controller) {
        if (sent >= bytes.length) return controller.close();
        if (sent >= bytes.length / 2) halfway?.();
        controller.enqueue(new Uint8Array(bytes.subarray(sent, (sent += CHUNK_BYTES))));
      },
    },
    { highWaterMark: 0 },
  );
}
