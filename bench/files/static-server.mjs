// The file server behind Express's `express.static`, on a bare `node:http` server.
import { createServer } from "node:http";
import send from "send";

const server = createServer((req, res) => send(req, req.url, { root: "." }).pipe(res));
server.listen(0, "127.0.0.1", () => {
  console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` }));
});
process.on("SIGTERM", () => process.exit());
