import type { Registry } from "@holdfast/registry-core";
import { LIMITS } from "../limits.js";
import type { RunRecord } from "../storage/records.js";

interface Stream {
  readonly run: RunRecord;
  seq: number;
  /** The current step's text, of which clients have heard `sent` characters, once redacted. */
  text: string;
  sent: number;
  cancelPause?: (() => void) | undefined;
  /** Past its lease, another host may have told clients of the run's end, so deltas wait. */
  readonly isLeased?: () => boolean;
}

/** Numbers each run's `chat` events, and merges deltas, since each repeats the text so far. */
export class ChatEvents {
  readonly #registry: Registry;
  readonly #streams = new Map<string, Stream>();

  constructor(registry: Registry) {
    this.#registry = registry;
  }

  open(run: RunRecord, isLeased: () => boolean): void {
    this.#streams.set(run.runId, { run, seq: 0, text: "", sent: 0, isLeased });
  }

  delta(runId: string, text: string): void {
    const stream = this.#streams.get(runId);
    if (!stream) return;
    stream.text += text;
    if (!stream.cancelPause) this.#sendAndPause(stream);
  }

  /** The current step's text, as far as clients have heard it. */
  textSoFar(runId: string): string | undefined {
    const stream = this.#streams.get(runId);
    if (!stream?.run.announce) return undefined;
    return this.#registry.secrets.redactSoFar(stream.text).slice(0, stream.sent);
  }

  endStep(runId: string): void {
    const stream = this.#streams.get(runId);
    if (!stream) return;
    this.#sendDelta(stream, this.#registry.secrets.redact(stream.text));
    stream.text = "";
    stream.sent = 0;
  }

  /** Sends the run's last event. */
  end(run: RunRecord, fields: object): void {
    const stream = this.#streams.get(run.runId) ?? { run, seq: 0, text: "", sent: 0 };
    this.close(run.runId);
    this.#send(stream, fields);
  }

  close(runId: string): void {
    this.#streams.get(runId)?.cancelPause?.();
    this.#streams.delete(runId);
  }

  #sendAndPause(stream: Stream): void {
    stream.cancelPause = undefined;
    const text = this.#registry.secrets.redactSoFar(stream.text);
    if (!this.#hasNews(stream, text)) return;
    const resume = (): void => this.#sendAndPause(stream);
    stream.cancelPause = this.#registry.clock.after(LIMITS.deltaMs, resume);
    this.#sendDelta(stream, text);
  }

  #hasNews({ sent, isLeased }: Stream, text: string): boolean {
    return text.length > sent && isLeased?.() !== false;
  }

  #sendDelta(stream: Stream, text: string): void {
    if (!this.#hasNews(stream, text)) return;
    const { sent } = stream;
    stream.sent = text.length;
    const message = { role: "assistant", content: [{ type: "text", text }] };
    this.#send(stream, { state: "delta", deltaText: text.slice(sent), message });
  }

  #send(stream: Stream, fields: object): void {
    const { runId, sessionKey, announce } = stream.run;
    if (!announce) return;
    const payload = { runId, sessionKey, seq: ++stream.seq, ...fields };
    this.#registry.broadcast({ event: "chat", scope: "operator.read", payload });
  }
}
