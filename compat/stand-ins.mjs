import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

async function listen(answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** An OpenAI-compatible model that answers "Done." and keeps what it was asked. */
export async function modelStandIn() {
  const requests = [];
  const server = await listen(async (request, response) => {
    requests.push(await json(request));
    const choice = { index: 0, delta: { content: "Done." }, finish_reason: "stop" };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`);
  });
  return { ...server, requests };
}

/** A Graphiti server with nothing but its health check. */
export function graphitiStandIn() {
  return listen((request, response) => {
    response.writeHead(request.url === "/healthcheck" ? 200 : 404).end("{}");
  });
}
