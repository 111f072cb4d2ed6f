// The wire format of OpenAI-compatible chat completions, as far as the host uses it.

export interface ChatMessage {
  role: "system" | "user" | "assistant" | "tool";
  content: string | { type: string; text?: string; image_url?: { url: string } }[] | null;
  tool_calls?: { id: string; type: "function"; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

export interface ChatRequest {
  model: string;
  messages: ChatMessage[];
  tools?: { function: { name: string; description?: string; parameters: object } }[];
  stream?: boolean;
  stream_options?: { include_usage?: boolean };
}

export interface Answer {
  /** A list is streamed piece by piece, and a promise in it holds the stream until it settles. */
  text?: string | (string | Promise<string>)[];
  /** A string in `args` is sent as it is, so it can be broken JSON. */
  toolCalls?: { name: string; args?: unknown; id?: string }[];
  /** Such as `length`, for an answer that was cut off. */
  finishReason?: string;
}

const USAGE = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };

export const eventOf = (data: string): string => `data: ${data}\n\n`;

export function errorBody(message: string): object {
  return { error: { message, type: "invalid_request_error", param: null, code: null } };
}

/** One answer on the wire. `index` counts the requests, and makes the ids. */
export class Completion {
  readonly #answer: Answer;
  readonly #request: ChatRequest;
  readonly #index: number;

  constructor(answer: Answer, request: ChatRequest, index: number) {
    this.#answer = answer;
    this.#request = request;
    this.#index = index;
  }

  async *contentEvents(): AsyncGenerator<string> {
    const { text = [], toolCalls = [] } = this.#answer;
    yield this.#delta({ role: "assistant", content: "" });
    for (const piece of [text].flat()) yield this.#delta({ content: await piece });
    for (const [index, { name, args = {}, id }] of toolCalls.entries()) {
      const opening = { id: id ?? `call_${this.#index}_${index}`, type: "function" };
      const encoded = typeof args === "string" ? args : JSON.stringify(args);
      yield this.#delta({ tool_calls: [{ index, ...opening, function: { name, arguments: "" } }] });
      yield this.#delta({ tool_calls: [{ index, function: { arguments: encoded } }] });
    }
  }

  *endingEvents(): Generator<string> {
    const { toolCalls = [], finishReason } = this.#answer;
    yield this.#delta({}, finishReason ?? (toolCalls.length > 0 ? "tool_calls" : "stop"));
    if (this.#request.stream_options?.include_usage) {
      yield this.#chunk({ choices: [], usage: USAGE });
    }
    yield eventOf("[DONE]");
  }

  /** For a request that does not stream, such as one to describe an image. */
  async whole(): Promise<object> {
    const { text = [], finishReason = "stop" } = this.#answer;
    let content = "";
    for (const piece of [text].flat()) content += await piece;
    const message = { role: "assistant", content };
    const choices = [{ index: 0, message, finish_reason: finishReason }];
    return { ...this.#envelope("chat.completion"), choices, usage: USAGE };
  }

  #delta(delta: object, finishReason: string | null = null): string {
    return this.#chunk({ choices: [{ index: 0, delta, finish_reason: finishReason }] });
  }

  #chunk(fields: object): string {
    return eventOf(JSON.stringify({ ...this.#envelope("chat.completion.chunk"), ...fields }));
  }

  #envelope(object: string): object {
    const created = Math.floor(Date.now() / 1000);
    return { id: `chatcmpl-${this.#index}`, object, created, model: this.#request.model };
  }
}
