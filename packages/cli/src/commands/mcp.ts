import { Writable } from "node:stream";
import { serveMcp } from "../mcp/server.js";
import { type RemoteOptions, usesRunningHost } from "../remote.js";
import { runHost } from "../run-host.js";

/**
 * Always a bridge to a serving host, its own if there is no other, so that an MCP call meets the
 * same policies, traces and approvals as any other. It ends when the client has closed stdin and
 * every request is answered.
 */
export async function mcp(options: RemoteOptions): Promise<void> {
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  const toClient = new Writable({ write: (chunk: Buffer, _encoding, done) => write(chunk, done) });
  // The client has gone if this fails, and then stdin ends too.
  toClient.on("error", () => {});
  // Anything else on stdout would break the protocol.
  stdout.write = stderr.write.bind(stderr);

  const bridgeTo = (url?: string): Promise<void> => serveMcp({ ...options, url }, toClient);
  // No load balancer knows of such a host.
  const own = { ...options, port: 0, shutdownDelayMs: 0 };
  if (await usesRunningHost(options)) await bridgeTo(options.url);
  else await runHost(own, (_, { url }) => bridgeTo(url));
  await new Promise((flushed) => toClient.end(flushed));
}
