import { createHash } from "node:crypto";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { isHoldfastError } from "@holdfast/registry-core";
import { AwsV4Signer } from "aws4fetch";
import { notS3, refusal, silent, unreachable } from "./errors.js";
import type { S3Settings } from "./options.js";
import { type Answers, parseAnswer } from "./xml.js";

export interface S3Request {
  method: "GET" | "HEAD" | "PUT" | "POST" | "DELETE";
  /** Without one, the request is about the bucket. */
  key?: string;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  body?: Uint8Array;
  signal?: AbortSignal | undefined;
}

export interface S3Response {
  readonly headers: Headers;
  /** Read it to the end, or leave the loop. */
  readonly body: AsyncIterable<Uint8Array>;
}

const RETRY_DELAYS_MS = [50, 250];
/** `fetch` does not tell how far a body has been sent, so each gets time for 128 kB a second. */
const SLOWEST_BYTES_PER_MS = 128;

/** Signed requests to one bucket. Any answer but a success is thrown as an `S3_` error. */
export class S3Client {
  readonly #settings: S3Settings;
  readonly #signingKeys = new Map<string, ArrayBuffer>();

  constructor(settings: S3Settings) {
    this.#settings = settings;
  }

  /** Only what fails quickly is tried again, so that a silent server costs one timeout. */
  async open(request: S3Request): Promise<S3Response> {
    for (const delay of RETRY_DELAYS_MS) {
      try {
        return await this.#attempt(request);
      } catch (error) {
        if (!isHoldfastError(error, "S3_UNAVAILABLE")) throw error;
      }
      await sleep(delay);
    }
    return this.#attempt(request);
  }

  /** For an answer whose body says nothing. */
  async send(request: S3Request): Promise<Headers> {
    const { headers, body } = await this.open(request);
    await text(body);
    return headers;
  }

  async ask<Root extends keyof Answers>(root: Root, request: S3Request): Promise<Answers[Root]> {
    const answer = parseAnswer(await text((await this.open(request)).body));
    // A slow operation sends its status before it knows the outcome.
    if (answer.Error) throw refusal(this.#settings, 200, answer.Error);
    const result = answer[root];
    if (result === undefined) throw notS3(this.#settings);
    return result;
  }

  async #attempt(request: S3Request): Promise<S3Response> {
    const { method, body, signal: cancelled } = request;
    const { url, headers } = await this.#sign(request);
    // Or a server may compress an object, and then its length and ranges are not the file's.
    headers.set("accept-encoding", "identity");
    const connection = new AbortController();
    const signal = cancelled ? AbortSignal.any([cancelled, connection.signal]) : connection.signal;
    const wait = async <T>(step: Promise<T>, extraMs = 0): Promise<T> => {
      const ms = this.#settings.timeoutMs + extraMs;
      const timer = setTimeout(() => connection.abort(silent(this.#settings, ms)), ms);
      try {
        return await step;
      } catch (error) {
        throw signal.aborted ? signal.reason : unreachable(this.#settings, error);
      } finally {
        clearTimeout(timer);
      }
    };

    const init = { method, headers, body, signal, redirect: "manual" } as RequestInit;
    const sendingMs = Math.floor((body?.length ?? 0) / SLOWEST_BYTES_PER_MS);
    const response = await wait(fetch(url, init), sendingMs);
    if (response.ok) return { headers: response.headers, body: chunksOf(response, wait) };
    const answer = parseAnswer(await wait(response.text()));
    throw refusal(this.#settings, response.status, answer.Error);
  }

  #sign({ method, key, query = {}, headers, body }: S3Request): ReturnType<AwsV4Signer["sign"]> {
    const { bucketUrl, accessKeyId, secretAccessKey, region } = this.#settings;
    const path = key === undefined ? "" : `/${key.split("/").map(encodeURIComponent).join("/")}`;
    const pairs = Object.entries(query).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
    );
    // With its hash, the server refuses a body that was damaged on the way.
    const hash = createHash("sha256").update(body ?? "");
    return new AwsV4Signer({
      method,
      url: `${bucketUrl}${path}${pairs.length > 0 ? "?" : ""}${pairs.join("&")}`,
      headers: { ...headers, "x-amz-content-sha256": hash.digest("hex") },
      accessKeyId,
      secretAccessKey,
      region,
      service: "s3",
      cache: this.#signingKeys,
    }).sign();
  }
}

/** Only the wait for the server is timed, so a reader may be as slow as it likes. */
function chunksOf(
  response: Response,
  wait: <T>(step: Promise<T>) => Promise<T>,
): AsyncIterable<Uint8Array> {
  // Not an empty Blob's stream, which some releases of Node 24 never free.
  const body = response.body ?? new ReadableStream({ start: (empty) => empty.close() });
  const reader = body.getReader();
  // No generator: one that is left before its first chunk would keep the connection.
  return {
    [Symbol.asyncIterator]: () => ({
      next: () => wait(reader.read()) as Promise<IteratorResult<Uint8Array>>,
      async return() {
        await reader.cancel().catch(() => undefined);
        return { done: true, value: undefined };
      },
    }),
  };
}
