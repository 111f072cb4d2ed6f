import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { json } from "node:stream/consumers";
import {
  dataPaths,
  expandVariables,
  type GatewayConfig,
  gatewayConfigOf,
  readConfigFile,
  storedToken,
} from "@holdfast/host";
import { HoldfastError, isHoldfastError, messageOf } from "@holdfast/registry-core";
import { withProgress } from "./output.js";
import { runningHosts } from "./running-host.js";
import { type CommonOptions, settingsOf } from "./settings.js";

export interface RemoteOptions extends CommonOptions {
  url?: string | undefined;
  port?: number | undefined;
}

export interface HostAddress {
  url: string;
  token: string;
}

interface Posting {
  headers: OutgoingHttpHeaders;
  signal: AbortSignal | undefined;
  /** Sends the body, and ends the request. */
  write: (request: ClientRequest) => unknown;
}

export type Answer =
  | { ok: true; payload: unknown }
  | { ok: false; error: { code: string; message: string; details?: Record<string, unknown> } };

const START_REMEDY = "Start one with `holdfast serve`, or pass the --config and --data it uses.";

/** Calls a method of the running host, and throws its error if it fails. */
export async function callHost<Payload>(
  options: RemoteOptions,
  method: string,
  params: unknown = {},
  signal?: AbortSignal,
): Promise<Payload> {
  const host = await locateHost(options);
  return withProgress(`Waiting for ${method}`, callHostAt(host, method, params, signal));
}

export async function callHostAt<Payload>(
  host: HostAddress,
  method: string,
  params: unknown = {},
  signal?: AbortSignal,
): Promise<Payload> {
  const answer = await post(host, method, params, signal);
  if (answer.ok) return answer.payload as Payload;
  const { code, message, details } = answer.error;
  throw new HoldfastError(code, message, { details });
}

/** For a command that can also make a host of its own. */
export async function usesRunningHost(options: RemoteOptions): Promise<boolean> {
  if (options.url !== undefined || options.port !== undefined) return true;
  if (options.plugin) return false;
  return (await runningHosts(settingsOf(options).dataDir)).length > 0;
}

export async function locateHost(options: RemoteOptions): Promise<HostAddress> {
  const { configFile, dataDir, token: fromEnvironment, variables } = settingsOf(options);
  const found = options.url ?? localUrl(options.port) ?? (await urlOfOnlyHost(dataDir));
  const generated = (): Promise<string | undefined> => storedToken(dataPaths(dataDir));

  let config: GatewayConfig = {};
  try {
    if (configFile) config = gatewayConfigOf(await readConfigFile(configFile));
  } catch (error) {
    // The host serves on through a half-made edit, and must stay within an operator's reach.
    const reachable = found && (fromEnvironment ?? (await generated()));
    if (!reachable || !isHoldfastError(error, "INVALID_JSON")) throw error;
    process.stderr.write(`holdfast: going on without the config. ${messageOf(error)}\n`);
  }

  const url = found ?? localUrl(config.port);
  if (url === undefined) {
    const problem = `No host is running on the data directory ${dataDir}.`;
    throw new HoldfastError("HOST_UNREACHABLE", problem, { remedy: START_REMEDY });
  }

  // Only the token, since this shell need not have the host's other variables.
  const configured = (): string | undefined => {
    const written = { gateway: { auth: { token: config.auth?.token } } };
    return expandVariables(written, variables, configFile ?? "").gateway.auth.token;
  };
  const token = fromEnvironment ?? configured() ?? (await generated());
  if (token === undefined) {
    throw new HoldfastError("TOKEN_MISSING", `There is no token in the config or in ${dataDir}.`, {
      remedy: "Pass the host's --config and --data, or set HOLDFAST_TOKEN.",
    });
  }
  return { url: httpUrl(url), token };
}

async function urlOfOnlyHost(dataDir: string): Promise<string | undefined> {
  const urls = (await runningHosts(dataDir)).map(({ url }) => url);
  if (urls.length <= 1) return urls[0];
  const problem = `Several hosts use the data directory ${dataDir}: ${urls.join(", ")}.`;
  throw new HoldfastError("HOST_AMBIGUOUS", problem, { remedy: "Name one with --url." });
}

function httpUrl(typed: string): string {
  const url = typed.trim().replace(/\/+$/, "");
  return url.includes("://") ? url.replace(/^ws/i, "http") : `http://${url}`;
}

function localUrl(port: number | undefined): string | undefined {
  return port ? `http://127.0.0.1:${port}` : undefined;
}

async function post(
  host: HostAddress,
  method: string,
  params: unknown,
  signal: AbortSignal | undefined,
): Promise<Answer> {
  const response = await postToHost(host, `/rpc/${encodeURIComponent(method)}`, {
    headers: { "content-type": "application/json" },
    signal,
    write: (request) => request.end(JSON.stringify(params)),
  });
  const answer = (await json(response).catch(() => undefined)) as Partial<Answer> | undefined;
  if (answer?.ok === true || (answer?.ok === false && answer.error)) return answer as Answer;
  throw notAHost(host, response);
}

/** Resolves when the answer begins, which may be before the whole body has been sent. */
export async function postToHost(
  { url, token }: HostAddress,
  path: string,
  { headers: given, signal, write }: Posting,
): Promise<IncomingMessage> {
  try {
    const headers = { ...given, authorization: `Bearer ${token}` };
    // Not `fetch`, which gives up after five minutes; a tool or an approval may take longer.
    const { request } = process.getBuiltinModule(/^https:/i.test(url) ? "node:https" : "node:http");
    const options = { method: "POST", headers, signal, agent: false };
    return await new Promise((resolve, reject) => {
      write(request(url + path, options, resolve).on("error", reject));
    });
  } catch (error) {
    const reason = messageOf(error).replaceAll(token, "[redacted]");
    const problem = `No host answers at ${url} (${reason}).`;
    throw new HoldfastError("HOST_UNREACHABLE", problem, { remedy: START_REMEDY });
  }
}

export function notAHost({ url }: HostAddress, { statusCode }: IncomingMessage): HoldfastError {
  const problem = `${url} answered with HTTP ${statusCode}, and not as a Holdfast host does.`;
  return new HoldfastError("HOST_UNREACHABLE", problem, { remedy: "Check the URL and the port." });
}
