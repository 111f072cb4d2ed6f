import {
  hasScope,
  isHoldfastError,
  isPlainObject,
  isScope,
  type Scope,
  valueAt,
} from "@holdfast/registry-core";
import type { IncomingCall } from "../calls/dispatcher.js";
import { invalidRequest, isText } from "../errors.js";
import type { GatewayClient } from "../plugin.js";
import { assertReady, type Serving } from "../serving.js";
import { CLOSE } from "./frames.js";

const PROTOCOL = 4;

interface ConnectParams {
  minProtocol: number;
  maxProtocol: number;
  client: { id: string; version: string; platform: string; mode: string };
  scopes?: string[];
  auth?: { token?: string };
}

type Check = readonly [field: string, expected: string, passes: (value: unknown) => boolean];

const optional =
  (passes: Check[2]): Check[2] =>
  (value) =>
    value === undefined || passes(value);

// Not a schema: loading a validator would add more to the first call than all else in the gateway.
const VERSION_CHECKS: readonly Check[] = [
  ["minProtocol", "an integer", Number.isInteger],
  ["maxProtocol", "an integer", Number.isInteger],
];
const CLIENT_CHECKS: readonly Check[] = [
  ["client.id", "text", isText],
  ["client.version", "text", isText],
  ["client.platform", "text", isText],
  ["client.mode", "text", isText],
  ["role", '"operator"', optional((role) => role === "operator")],
  ["scopes", "a list of names", optional((list) => Array.isArray(list) && list.every(isText))],
  ["auth", "an object", optional(isPlainObject)],
  ["auth.token", "text", optional((token) => typeof token === "string")],
];

/** Checks a connection's first request, and gives the client that it describes. */
export function admit(
  serving: Serving,
  { method, params }: IncomingCall,
  connId: string,
  address: string | undefined,
): GatewayClient {
  if (method !== "connect") throw invalidRequest('The first request must be "connect".');
  check(params, VERSION_CHECKS);
  checkProtocol(params as ConnectParams);
  check(params, CLIENT_CHECKS);
  assertReady(serving);

  const { client, auth, scopes: asked = [] } = params as ConnectParams;
  const { scopes: allowed, ownerId } = serving.tokens.holderOf(auth?.token, address);
  const isGranted = (scope: string): scope is Scope => isScope(scope) && hasScope(allowed, scope);
  const scopes = Object.freeze([...new Set(asked)].filter(isGranted));
  const { id, version, platform, mode } = client;
  const connect = { client: { id, version, platform, mode }, role: "operator", scopes } as const;
  return { connId, ownerId, connect };
}

/** The close code that follows a refused handshake. */
export function closeCodeFor(refusal: unknown): number {
  if (!isHoldfastError(refusal)) return CLOSE.policy;
  if (refusal.details?.code === "PROTOCOL_MISMATCH") return CLOSE.protocolError;
  return refusal.retryable ? CLOSE.tryLater : CLOSE.policy;
}

export function hello(serving: Serving, client: GatewayClient): object {
  const { registry, dispatcher, limits, version, bootId } = serving;
  const { role, scopes } = client.connect;
  const { maxPayload, maxBufferedBytes, tickIntervalMs } = limits;
  // Attachments travel inside a frame, as base64.
  const maxBytes = Math.floor((maxPayload * 3) / 4);
  const methods = [
    ...dispatcher.operations.all().map(({ name }) => name),
    ...dispatcher.advertisedMethods().map(({ value }) => value.name),
  ];
  const events = ["connect.challenge", "tick", "shutdown", ...registry.events()];
  const added = [...serving.helloFields].flatMap((fields) => Object.entries(fields(client)));

  return {
    controlUiTabs: [],
    controlUiWidgetKinds: [],
    controlUiLinkReaders: [],
    pluginSurfaceUrls: serving.surfaces.urlsOf(client.connId),
    ...Object.fromEntries(added),
    type: "hello-ok",
    protocol: PROTOCOL,
    server: { version, connId: client.connId, buildId: version, bootId },
    features: { methods, events, capabilities: [] },
    snapshot: {
      presence: [],
      health: { ok: true },
      stateVersion: { presence: 0, health: 0 },
      uptimeMs: Math.round(registry.clock.elapsed() - serving.startedAt),
      sessionDefaults: {
        defaultAgentId: "main",
        mainKey: "main",
        mainSessionKey: "agent:main:main",
      },
      authMode: "token",
    },
    auth: { method: "token", role, scopes },
    policy: {
      maxPayload,
      maxBufferedBytes,
      tickIntervalMs,
      attachments: { maxBytes, maxImageBytes: maxBytes },
    },
  };
}

function check(params: unknown, checks: readonly Check[]): void {
  const problems = checks
    .filter(([field, , passes]) => !passes(valueAt(params, field)))
    .map(([field, expected]) => `params.${field} must be ${expected}`);
  if (problems.length > 0) throw invalidRequest(`connect: ${problems.join("; ")}.`);
}

function checkProtocol({ minProtocol, maxProtocol }: ConnectParams): void {
  if (minProtocol <= PROTOCOL && PROTOCOL <= maxProtocol) return;
  throw invalidRequest(`This gateway speaks protocol ${PROTOCOL} only.`, {
    code: "PROTOCOL_MISMATCH",
    expectedProtocol: PROTOCOL,
    clientMinProtocol: minProtocol,
    clientMaxProtocol: maxProtocol,
  });
}
