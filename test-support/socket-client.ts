import { once } from "node:events";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";

/** A WebSocket connection to a host. `request` gives the whole response frame. */
export async function connect(url: string, token: string | undefined, scopes = ["operator.admin"]) {
  const socket = new WebSocket(url.replace("http", "ws"));
  onTestFinished(() => socket.terminate());
  await once(socket, "message");

  const waiting = new Map();
  const events = [];
  let lastId = 0;
  socket.on("message", (data: Buffer) => {
    const frame = JSON.parse(data.toString());
    if (frame.type === "event") events.push(frame);
    waiting.get(frame.id)?.(frame);
    waiting.delete(frame.id);
  });

  const request = (method: string, params = {}) =>
    new Promise((answer) => {
      const id = String(++lastId);
      waiting.set(id, answer);
      socket.send(JSON.stringify({ type: "req", id, method, params }));
    });

  const { payload: hello } = await request("connect", {
    minProtocol: 4,
    maxProtocol: 4,
    client: { id: "test", version: "1", platform: "node", mode: "backend" },
    role: "operator",
    scopes,
    auth: { token },
  });
  return { hello, events, request, close: () => socket.close() };
}
