import { replicasPort } from "@holdfast/registry-core";
import { readBoard } from "./boards/records.js";
import type { Environment } from "./environment.js";
import { invalidRequest, voidTicket } from "./errors.js";
import { LIMITS } from "./limits.js";
import { findKind, type KindEntry } from "./registration/kinds.js";
import type { Widget } from "./wire.js";

const PURPOSE = "board-view";

type Claims = {
  sessionKey: string;
  /** Stands for the widget's name and revision, and is not used again after a removal. */
  instanceId: string;
  plugins: string;
  issuedAt: number;
  surfaceUrl: string | null;
};

/** What a valid ticket is for. */
export interface Pass {
  readonly sessionKey: string;
  readonly widget: Widget;
  /** Of the connection that was given the ticket. */
  readonly surfaceUrl: string | null;
  /** Throws if plugins have changed since the ticket was checked. */
  readonly kind: () => KindEntry;
}

export function mayRun({ grantState }: Widget): boolean {
  return grantState === "none" || grantState === "granted";
}

export function issueTicket(
  env: Environment,
  sessionKey: string,
  { instanceId }: Widget,
  surfaceUrl: string | null = null,
): string {
  const issuedAt = env.registry.clock.now();
  const claims: Claims = {
    sessionKey,
    instanceId,
    plugins: pluginsMark(env),
    issuedAt,
    surfaceUrl,
  };
  return env.gateway.sign(PURPOSE, claims, LIMITS.ticketMs);
}

export async function checkTicket(env: Environment, ticket: string): Promise<Pass> {
  const claims = env.gateway.verify(PURPOSE, ticket) as Claims | undefined;
  if (!claims) throw voidTicket();
  const { sessionKey, instanceId, surfaceUrl } = claims;
  const { widgets } = await readBoard(env.store, sessionKey);
  const widget = widgets.find((candidate) => candidate.instanceId === instanceId);
  if (!widget || !mayRun(widget)) throw voidTicket();

  const kind = (): KindEntry => {
    const entry = findKind(env.registry, widget.pluginKind);
    if (!entry || !hasSamePlugins(env, claims)) throw voidTicket();
    return entry;
  };
  kind();
  return { sessionKey, widget, surfaceUrl, kind };
}

export function isGranted({ grantState, declared }: Widget, capability: string): boolean {
  return grantState === "granted" && declared.tools.includes(capability);
}

export function requireGrant(widget: Widget, capability: string): void {
  if (isGranted(widget, capability)) return;
  const problem = `Widget "${widget.name}" has not been granted "${capability}".`;
  throw invalidRequest(problem, "Add it to what the widget declares.", "NOT_GRANTED");
}

function hasSamePlugins(env: Environment, { plugins, issuedAt }: Claims): boolean {
  const isOwn = plugins.startsWith(env.bootId);
  if (isOwn || !env.registry.findPort(replicasPort)) return plugins === pluginsMark(env);
  // Another replica counts its revisions apart, so only the time can be compared.
  return issuedAt > env.pluginsChangedAt();
}

function pluginsMark({ bootId, registry }: Environment): string {
  return `${bootId}.${registry.revision}`;
}
