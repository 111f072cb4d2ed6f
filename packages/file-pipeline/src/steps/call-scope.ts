import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { HoldfastError, isHoldfastError } from "@holdfast/registry-core";
import type { InstanceCall } from "../instances-port.js";
import type { Content } from "../io/content.js";
import { type Bytes, discard, isStream, watched } from "../io/streams.js";
import { copyTempFile, readTempFile, type TempFile } from "../io/temp-space.js";
import type {
  FileInput,
  Metadata,
  OrganizationReader,
  OrganizationWriter,
  Output,
} from "../types/plugins.js";
import type { Environment, Inspected } from "./environment.js";
import { blame, mistake } from "./errors.js";

const UNKNOWN: Metadata = Object.freeze({
  mimeType: null,
  byteSize: null,
  width: null,
  height: null,
});

interface OutputState {
  writing?: Promise<unknown>;
  written?: Inspected | undefined;
}

/** All that the host lends to one call of one method. None of it works after that call. */
export class CallScope {
  readonly #env: Environment;
  readonly #call: InstanceCall;
  readonly #content: Content;
  readonly #closed = new AbortController();
  readonly #outputs = new Map<unknown, OutputState>();
  #refusal: HoldfastError | undefined;

  private constructor(env: Environment, call: InstanceCall, content: Content) {
    this.#env = env;
    this.#call = call;
    this.#content = content;
    // A plugin may have any number of streams open.
    setMaxListeners(0, this.#closed.signal);
  }

  static run<T>(
    env: Environment,
    call: InstanceCall,
    content: Content,
    work: (scope: CallScope) => Promise<T>,
  ): Promise<T> {
    return content.keptFor(async () => {
      call.signal.throwIfAborted();
      const scope = new CallScope(env, call, content);
      const onAbort = (): void => scope.#closed.abort(call.signal.reason);
      call.signal.addEventListener("abort", onAbort);
      try {
        return await work(scope);
      } finally {
        call.signal.removeEventListener("abort", onAbort);
        await scope.#removeOutputs();
      }
    });
  }

  async invoke(method: string, input: object, extras?: object): Promise<unknown> {
    try {
      return await this.#call.invoke(method, input, extras);
    } catch (error) {
      // A plugin may have wrapped the host's refusal in an error that says less.
      throw this.#refusal ?? error;
    } finally {
      this.#close();
    }
  }

  /** Loads nothing before it is read. */
  input(): FileInput {
    return Object.freeze({
      metadata: Object.freeze({ ...this.#content.metadata }),
      openRead: async () => this.#read(await this.#load()),
      readAll: async (room?: Uint8Array) =>
        copyTempFile(await this.#load(), room, this.#closed.signal),
    });
  }

  readonly getFile = async (): Promise<FileInput> => {
    await this.#load();
    return this.input();
  };

  async createOutput(maxBytes: number): Promise<Output> {
    this.#closed.signal.throwIfAborted();
    const state: OutputState = {};
    const output: Output = Object.freeze({
      handle: randomUUID(),
      get metadata() {
        return state.written?.metadata ?? UNKNOWN;
      },
      write: (stream: Bytes) => {
        const writing = this.#write(state, stream, maxBytes);
        // A plugin that forgets to await it must not end the process.
        const settled = writing.catch(() => {});
        state.writing ??= settled;
        return writing;
      },
      openRead: async () => {
        this.#closed.signal.throwIfAborted();
        if (!state.written) throw this.#misuse("read an output before writing it");
        return this.#read(state.written.file);
      },
    });
    this.#outputs.set(output, state);
    return output;
  }

  /** Hands an output's file over to the caller, who must remove it. */
  take(output: unknown): Inspected {
    const state = this.#outputs.get(output);
    if (!state) throw this.#misuse("returned an output that this call did not create");
    if (!state.written) {
      throw this.#refusal ?? this.#misuse("returned an output whose write() had not succeeded");
    }
    this.#outputs.delete(output);
    return state.written;
  }

  organizationReader(service: OrganizationReader): OrganizationReader {
    return {
      listTags: (query) => this.#whileOpen(() => service.listTags(query)),
      listCollections: (query) => this.#whileOpen(() => service.listCollections(query)),
    };
  }

  organizationWriter(service: OrganizationWriter): OrganizationWriter {
    return {
      ...this.organizationReader(service),
      ensureTag: (item) => this.#whileOpen(() => service.ensureTag(item)),
      ensureCollection: (item) => this.#whileOpen(() => service.ensureCollection(item)),
    };
  }

  async #whileOpen<T>(use: () => Promise<T>): Promise<T> {
    if (!this.#closed.signal.aborted) return use();
    const problem = "The call that this organization service was given to has ended.";
    throw new HoldfastError("SCOPE_CLOSED", problem, {
      ...blame(this.#call),
      remedy: "Use the context of the current call.",
    });
  }

  async #load(): Promise<TempFile> {
    this.#closed.signal.throwIfAborted();
    const file = await this.#content.file(this.#call.hold).catch((error: unknown) => {
      throw this.#remembered(error);
    });
    this.#closed.signal.throwIfAborted();
    return file;
  }

  #read(file: TempFile): Bytes {
    return watched(readTempFile(file), { signal: this.#closed.signal });
  }

  async #write(state: OutputState, stream: Bytes, maxBytes: number): Promise<void> {
    const { signal } = this.#closed;
    if (!isStream(stream)) throw this.#misuse("gave write() something that is no ReadableStream");
    if (state.writing || signal.aborted) {
      discard(stream);
      signal.throwIfAborted();
      throw this.#misuse("wrote to an output twice");
    }
    const written = await this.#env
      .saveAndDetect(stream, maxBytes, signal)
      .catch((error: unknown) => {
        throw signal.aborted ? error : this.#remembered(error);
      });
    if (signal.aborted) await written.file.remove();
    signal.throwIfAborted();
    state.written = written;
  }

  #remembered(error: unknown): unknown {
    if (isHoldfastError(error)) this.#refusal ??= error;
    return error;
  }

  #misuse(problem: string): HoldfastError {
    return mistake(this.#call, "PLUGIN_OUTPUT", problem);
  }

  #close(): void {
    if (this.#closed.signal.aborted) return;
    this.#closed.abort(this.#misuse("used a file, an output or a stream after its call had ended"));
  }

  async #removeOutputs(): Promise<void> {
    this.#close();
    for (const state of this.#outputs.values()) {
      await state.writing;
      await state.written?.file.remove();
    }
  }
}
