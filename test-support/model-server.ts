import { once } from "node:events";
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type ServerResponse,
} from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import {
  type Answer,
  type ChatMessage,
  type ChatRequest,
  Completion,
  errorBody,
  eventOf,
} from "../packages/testing/src/model/chat-completions.js";

export const MODEL_API_KEY = "sk-scripted-0123456789";

export type { ChatMessage, ChatRequest };

export interface StreamedReply extends Answer {
  /** What happens in place of a proper ending. `{ data }` is sent as one last event. */
  fault?: "stall" | "end" | "disconnect" | { data: string };
}

export interface PlainReply {
  status: number;
  headers?: Record<string, string>;
  /** An error in the API's shape by default. */
  body?: string | object;
}

export type ModelReply = StreamedReply | PlainReply;
export type ModelScript = (request: ChatRequest, index: number) => ModelReply | Promise<ModelReply>;

/**
 * A scripted stand-in for an OpenAI-compatible chat completions endpoint, on loopback until the
 * test ends. Like the real API, it refuses a history whose tool calls and results do not pair up.
 */
export async function modelServer(script: ModelScript) {
  const requests: ChatRequest[] = [];
  const headers: IncomingHttpHeaders[] = [];

  async function answer(incoming: IncomingMessage, response: ServerResponse) {
    if (incoming.url !== "/v1/chat/completions") return sendPlain(response, { status: 404 });
    try {
      const request = (await json(incoming)) as ChatRequest;
      headers.push(incoming.headers);
      const index = requests.push(request) - 1;
      const reply = refusalOf(request) ?? (await script(request, index));
      if ("status" in reply) sendPlain(response, reply);
      else await sendStream(response, reply, request, index);
    } catch (error) {
      sendPlain(response, badRequest(`The script failed: ${String(error)}`));
    }
  }

  const server = createServer((incoming, response) => void answer(incoming, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());

  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const config = {
    models: { providers: { scripted: { baseUrl, apiKey: MODEL_API_KEY } } },
    agents: { defaults: { model: "scripted/test-model" } },
  };
  return { baseUrl, requests, headers, config };
}

const badRequest = (message: string): PlainReply => ({ status: 400, body: errorBody(message) });

function refusalOf({ messages }: ChatRequest): PlainReply | undefined {
  let unanswered = new Set<string | undefined>();
  for (const message of messages) {
    if (message.role === "tool") {
      if (!unanswered.delete(message.tool_call_id)) return badRequest("A result has no tool call.");
    } else if (unanswered.size > 0) break;
    else unanswered = new Set(message.tool_calls?.map(({ id }) => id));
  }
  return unanswered.size > 0 ? badRequest("A tool call has no result.") : undefined;
}

function sendPlain(response: ServerResponse, { status, headers, body }: PlainReply): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  const content = body ?? errorBody(`Scripted status ${status}.`);
  response.end(typeof content === "string" ? content : JSON.stringify(content));
}

async function sendStream(
  response: ServerResponse,
  { fault, ...answer }: StreamedReply,
  request: ChatRequest,
  index: number,
): Promise<void> {
  const completion = new Completion(answer, request, index);
  response.writeHead(200, { "content-type": "text/event-stream" });
  for await (const event of completion.contentEvents()) response.write(event);

  if (fault === "stall") return;
  if (fault === "disconnect") return void response.socket?.end();
  if (typeof fault === "object") response.write(eventOf(fault.data));
  if (!fault) for (const event of completion.endingEvents()) response.write(event);
  response.end();
}
