import { type Log, messageOf } from "@holdfast/registry-core";
import type { S3Client } from "./client.js";
import { unless } from "./errors.js";
import { abortUpload } from "./writing.js";

/** An upload that has not grown for this long belongs to no running write, on any replica. */
const ABANDONED_AFTER_MS = 60 * 60 * 1000;

/** Removes the parts that killed writers left. No listing shows them, but they take up space. */
export class Sweeper {
  readonly #client: S3Client;
  readonly #prefix: string;
  readonly #log: Log | undefined;
  #sweptAt = -Infinity;
  #seenBefore = new Set<string>();

  constructor(client: S3Client, prefix: string, log: Log | undefined) {
    this.#client = client;
    this.#prefix = prefix;
    this.#log = log;
  }

  /** Never rejects. */
  async sweepIfDue(): Promise<void> {
    if (Date.now() - this.#sweptAt < ABANDONED_AFTER_MS) return;
    this.#sweptAt = Date.now();
    try {
      await this.#sweep();
    } catch (error) {
      this.#log?.("warn", `Unfinished uploads could not be swept: ${messageOf(error)}`);
    }
  }

  /** One page each time; what it removes makes room for the rest. */
  async #sweep(): Promise<void> {
    const { Upload: uploads = [] } = await this.#client.ask("ListMultipartUploadsResult", {
      method: "GET",
      query: { uploads: "", prefix: this.#prefix },
    });
    for (const { Key: key, UploadId: id, Initiated: begun } of uploads) {
      if (!key.startsWith(this.#prefix) || !(await this.#isAbandoned(key, id, begun))) continue;
      await unless(404, abortUpload(this.#client, key, id));
    }
    this.#seenBefore = new Set(uploads.map(({ UploadId }) => UploadId));
  }

  async #isAbandoned(key: string, uploadId: string, begun: string | undefined): Promise<boolean> {
    const request = { method: "GET", key, query: { uploadId, "max-parts": "10000" } } as const;
    const parts = (await unless(404, this.#client.ask("ListPartsResult", request)))?.Part ?? [];
    const times = [...(begun ? [begun] : []), ...parts.map((part) => part.LastModified)];
    // SeaweedFS does not say when an upload began.
    if (times.length === 0) return this.#seenBefore.has(uploadId);
    return times.every((time) => Date.now() - Date.parse(time) > ABANDONED_AFTER_MS);
  }
}
