import { Readable } from "node:stream";
import type { ByteRange, StoredFile } from "@holdfast/registry-core";
import { checkedRange } from "../files/input.js";
import { S3Client } from "./client.js";
import { unless } from "./errors.js";
import { type S3Options, settingsOf } from "./options.js";
import { Sweeper } from "./sweeper.js";
import { type Content, putObject, type PutOptions, WRITER_HEADER } from "./writing.js";
import type { Answers } from "./xml.js";

/** The objects in one folder of a bucket. Its callers see to it that a key is safe in a URL's path. */
export class S3Objects {
  readonly #client: S3Client;
  readonly #sweeper: Sweeper;
  readonly #prefix: string;
  #checking: Promise<unknown> | undefined;

  constructor(options: S3Options, folder: string) {
    const settings = settingsOf(options);
    this.#prefix = `${settings.prefix}${folder}/`;
    this.#client = new S3Client(settings);
    this.#sweeper = new Sweeper(this.#client, this.#prefix, options.log);
  }

  async write(key: string, content: Content, options: PutOptions = {}): Promise<number> {
    await this.#checkBucket();
    const size = await putObject(this.#client, this.#prefix + key, content, options);
    await this.#sweeper.sweepIfDue();
    return size;
  }

  async read(key: string, range: ByteRange = {}): Promise<AsyncIterable<Uint8Array> | undefined> {
    const { start, end } = checkedRange(range);
    if (end > start) {
      await this.#checkBucket();
      const last = range.end === undefined ? "" : end - 1;
      const isWhole = start === 0 && last === "";
      const headers: Record<string, string> = isWhole ? {} : { range: `bytes=${start}-${last}` };
      const opening = this.#client.open({ method: "GET", key: this.#prefix + key, headers });
      const found = unless(404, opening).then((response) => ({ body: response?.body }));
      // 416 says that the range starts after the file's end.
      const answer = await unless(416, found);
      if (answer) return answer.body;
    }
    return (await this.#head(key)) && Readable.from([]);
  }

  async stat(key: string): Promise<StoredFile | undefined> {
    const headers = await this.#head(key);
    return headers && fileOf(key, headers.get("content-length"), headers.get("last-modified"));
  }

  async writerOf(key: string): Promise<string | undefined> {
    return (await this.#head(key))?.get(WRITER_HEADER) ?? undefined;
  }

  async *list(prefix: string, after?: string): AsyncIterable<StoredFile> {
    let position: Record<string, string | undefined> = {
      "start-after": after && this.#prefix + after,
    };
    for (;;) {
      const page = await this.#page({ prefix: this.#prefix + prefix, ...position });
      for (const { Key, Size, LastModified } of page.Contents ?? []) {
        const key = page.EncodingType === "url" ? decodeURIComponent(Key.replace(/\+/g, " ")) : Key;
        // A console makes such an object to show an empty folder.
        if (!key.endsWith("/")) yield fileOf(key.slice(this.#prefix.length), Size, LastModified);
      }
      if (page.IsTruncated !== "true" || !page.NextContinuationToken) return;
      position = { "continuation-token": page.NextContinuationToken };
    }
  }

  /** S3 answers a delete alike whether or not there was an object. */
  async delete(key: string): Promise<boolean> {
    if (!(await this.#head(key))) return false;
    await unless(404, this.#client.send({ method: "DELETE", key: this.#prefix + key }));
    return true;
  }

  async #head(key: string): Promise<Headers | undefined> {
    await this.#checkBucket();
    return unless(404, this.#client.send({ method: "HEAD", key: this.#prefix + key }));
  }

  /**
   * Once. An answer to HEAD has no body to tell a missing bucket from a missing object, and
   * SeaweedFS makes a misspelt bucket at the first write.
   */
  async #checkBucket(): Promise<void> {
    try {
      await (this.#checking ??= this.#page({ prefix: this.#prefix, "max-keys": "1" }));
    } catch (error) {
      this.#checking = undefined;
      throw error;
    }
  }

  #page(query: Record<string, string | undefined>): Promise<Answers["ListBucketResult"]> {
    return this.#client.ask("ListBucketResult", {
      method: "GET",
      query: { "list-type": "2", "encoding-type": "url", ...query },
    });
  }
}

/** To the second, as a header has it, though a listing may say more. */
function fileOf(key: string, size: string | null, modified: string | null): StoredFile {
  const writtenAt = Math.floor(Date.parse(modified ?? "") / 1000) * 1000;
  return { key, size: Number(size), writtenAt };
}
