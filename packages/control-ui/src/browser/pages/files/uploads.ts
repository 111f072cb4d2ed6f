import { app } from "../../app.js";
import { Emitter } from "../../emitter.js";
import type { Failure } from "../../gateway/protocol.js";

const PATH = "/api/files";
/** A browser has six connections to a host, and thumbnails need some. */
const AT_ONCE = 3;

export interface Upload {
  readonly file: File;
  state: "waiting" | "sending" | "failed";
  /** How much of it has been sent, from 0 to 1. */
  fraction: number;
  error?: { code: string; message: string };
  request?: XMLHttpRequest;
}

/** The uploads that are under way or have failed. They go on while another page is shown. */
class Uploads {
  readonly changed = new Emitter();
  all: Upload[] = [];
  /** How many have been stored since files were last added to an empty list. */
  stored = 0;

  constructor() {
    app.signedOut.on(() => this.clear());
    window.addEventListener("beforeunload", (event) => {
      if (this.all.some(({ state }) => state !== "failed")) event.preventDefault();
    });
  }

  add(files: Iterable<File>): void {
    if (this.all.length === 0) this.stored = 0;
    for (const file of files) this.all.push({ file, state: "waiting", fraction: 0 });
    this.#advance();
  }

  retry(upload: Upload): void {
    upload.state = "waiting";
    upload.fraction = 0;
    this.#advance();
  }

  remove(upload: Upload): void {
    this.all = this.all.filter((other) => other !== upload);
    upload.request?.abort();
    this.#advance();
  }

  clear(): void {
    for (const { request } of this.all.splice(0)) request?.abort();
    this.stored = 0;
    this.changed.emit();
  }

  #advance(): void {
    const sending = this.all.filter(({ state }) => state === "sending");
    const waiting = this.all.filter(({ state }) => state === "waiting");
    for (const upload of waiting.slice(0, AT_ONCE - sending.length)) this.#send(upload);
    this.changed.emit();
  }

  #send(upload: Upload): void {
    const request = app.gateway.openUpload(PATH);
    upload.request = request;
    upload.state = "sending";
    request.responseType = "json";
    request.upload.addEventListener("progress", ({ loaded, total }) => {
      upload.fraction = loaded / total;
      this.changed.emit();
    });
    for (const end of ["load", "error"]) {
      request.addEventListener(end, () => this.#settle(upload, request));
    }
    const body = new FormData();
    body.set("file", upload.file);
    request.send(body);
  }

  #settle(upload: Upload, request: XMLHttpRequest): void {
    if (request.status === 201) {
      this.stored++;
      return this.remove(upload);
    }
    upload.state = "failed";
    upload.error = errorOf(request);
    this.#advance();
  }
}

function errorOf({ status, response }: XMLHttpRequest): NonNullable<Upload["error"]> {
  const failure = (response as { error?: Partial<Failure> } | null)?.error;
  const code = failure?.details?.code ?? failure?.code;
  if (failure?.message && typeof code === "string") return { code, message: failure.message };
  if (status > 0) return { code: `HTTP ${status}`, message: "The host, or a proxy, refused it." };
  return {
    code: "NOT_SENT",
    message: "The connection was lost, or the file could not be read.",
  };
}

export const uploads = new Uploads();
