import { Readable } from "node:stream";
import { HoldfastError, isPlainObject, messageOf } from "@holdfast/registry-core";
import { outsideHosts } from "../attribution.js";
import {
  type Answer,
  type ChatMessage,
  type ChatRequest,
  Completion,
  errorBody,
} from "./chat-completions.js";
import type { ModelFailure, ModelReply, ModelRequest, ModelStep, ScriptedModel } from "./types.js";

/** Nothing is sent there: `ModelScript.fetch` answers in place of the network. */
export const SCRIPTED_PROVIDER = { baseUrl: "http://scripted.invalid/v1" };

const REPLY_KEYS = ["tool", "text", "toolCalls", "finishReason", "error"];

/** Stands in for the network behind the host's own model client. */
export class ModelScript implements ScriptedModel {
  readonly requests: ModelRequest[] = [];
  /** The script's own mistakes, until a test has been told of them. */
  readonly faults: HoldfastError[] = [];
  readonly #steps: ModelStep[] = [];
  /** By the signal of the run, whose retries get the same failure and take no step. */
  readonly #failures = new WeakMap<AbortSignal, ModelFailure>();

  get remaining(): number {
    return this.#steps.length;
  }

  script(...steps: ModelStep[]): void {
    this.#steps.push(...steps.map((step) => (typeof step === "function" ? step : checked(step))));
  }

  readonly fetch: typeof fetch = async (_url, { body: sent, signal } = {}) => {
    const earlier = signal && this.#failures.get(signal);
    if (earlier) return refusal(earlier);

    const body = JSON.parse(sent as string) as ChatRequest;
    const request = requestOf(body);
    const index = this.requests.push(request) - 1;
    const reply = await unlessAborted(this.#replyTo(request, index), signal);
    if (typeof reply === "object" && "error" in reply) {
      if (signal) this.#failures.set(signal, reply);
      return refusal(reply);
    }

    const completion = new Completion(answerOf(reply), body, index);
    if (!body.stream) return Response.json(await completion.whole());
    const stream = Readable.toWeb(Readable.from(bytesOf(completion, signal)));
    const headers = { "content-type": "text/event-stream" };
    return new Response(stream as ReadableStream, { headers });
  };

  async #replyTo(request: ModelRequest, index: number): Promise<ModelReply> {
    const step = this.#steps.shift();
    if (step === undefined) throw this.#noted(scriptEnded(request, index));
    if (typeof step !== "function") return step;
    try {
      return checked(await outsideHosts(() => step(request)));
    } catch (cause) {
      const problem = `The model's script failed at request ${index + 1}: ${messageOf(cause)}`;
      throw this.#noted(new HoldfastError("MODEL_SCRIPT_FAILED", problem, { cause }));
    }
  }

  #noted(fault: HoldfastError): HoldfastError {
    this.faults.push(fault);
    return fault;
  }
}

function checked(reply: ModelReply): ModelReply {
  if (typeof reply === "string") return reply;
  if (isPlainObject(reply) && REPLY_KEYS.some((key) => key in reply)) return reply;
  throw new HoldfastError("INVALID_OPTION", `${JSON.stringify(reply)} is no reply of a model.`, {
    remedy: "Give a string, { tool, args }, { text, toolCalls } or { error }.",
  });
}

function scriptEnded({ messages }: ModelRequest, index: number): HoldfastError {
  const { role, text = "" } = messages.at(-1) ?? {};
  const last = `the ${role} message ${JSON.stringify(text.slice(0, 200))}`;
  const problem = `The model's script has no step left for request ${index + 1}, which ends with ${last}.`;
  const remedy = "Add one with host.model.script(...). After a tool call the model is asked again.";
  return new HoldfastError("MODEL_SCRIPT_ENDED", problem, { remedy });
}

function answerOf(reply: Exclude<ModelReply, ModelFailure>): Answer {
  if (typeof reply === "string") return { text: reply };
  return "tool" in reply ? { toolCalls: [{ name: reply.tool, args: reply.args }] } : reply;
}

function refusal({ error, status = 500 }: ModelFailure): Response {
  // Or the client would wait for real seconds before it retries.
  return Response.json(errorBody(error), { status, headers: { "retry-after-ms": "0" } });
}

async function* bytesOf(
  completion: Completion,
  signal: AbortSignal | null | undefined,
): AsyncGenerator<Uint8Array> {
  const events = completion.contentEvents();
  for (;;) {
    const next = await unlessAborted(events.next(), signal);
    if (next.done) break;
    yield Buffer.from(next.value);
  }
  for (const event of completion.endingEvents()) yield Buffer.from(event);
}

/** As with a real request, an abort ends the wait for an answer that never comes. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | null | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

function requestOf(body: ChatRequest): ModelRequest {
  const system = body.messages.filter(({ role }) => role === "system").map(textOf);
  const messages = body.messages.flatMap((message) =>
    message.role === "system" ? [] : [{ role: message.role, text: textOf(message) }],
  );
  return {
    system: system.join("\n"),
    prompt: messages.findLast(({ role }) => role === "user")?.text ?? "",
    messages,
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    body,
  };
}

function textOf({ content }: ChatMessage): string {
  if (!Array.isArray(content)) return content ?? "";
  return content.flatMap(({ text }) => text ?? []).join("\n");
}
