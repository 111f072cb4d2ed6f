import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const THINKING_MS = 80;

/**
 * A stand-in for a model. It knows a request's session by the `[session]` in its last message, and
 * reports a session that has two requests open at once.
 */
export async function launchModel(report) {
  const busy = new Set();

  async function answer(request, response) {
    const { messages } = await json(request);
    const session = /\[([\w-]+)\]/.exec(JSON.stringify(messages.at(-1).content))?.[1];
    if (session && busy.has(session)) report.finding(`Two runs of ${session} overlapped.`);
    busy.add(session);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(chunk({ role: "assistant", content: "Do" }));
    await Promise.race([sleep(THINKING_MS), once(response, "close")]);
    busy.delete(session);
    response.end(`${chunk({ content: "ne." }, "stop")}data: [DONE]\n\n`);
  }

  const server = createServer((request, response) => {
    // A replica may be killed while it sends.
    answer(request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    baseUrl: `http://127.0.0.1:${server.address().port}/v1`,
    stop: () => server.close().closeAllConnections(),
  };
}

function chunk(delta, finishReason = null) {
  const choices = [{ index: 0, delta, finish_reason: finishReason }];
  return `data: ${JSON.stringify({ id: "soak", object: "chat.completion.chunk", choices })}\n\n`;
}
