import type { IncomingMessage } from "node:http";
import {
  type GatewayPort,
  HoldfastError,
  isHoldfastError,
  type Scope,
} from "@holdfast/registry-core";
import { DEFAULT_WORKSPACE } from "../config.js";
import type { WorkspacesService } from "../types/service.js";

const WORKSPACE_KEY = /^bearer\s+(av_workspace_\S+)$/i;

const REFUSALS: ReadonlyMap<unknown, string> = new Map([
  ["AUTH_TOKEN_MISSING", "No key was sent."],
  ["AUTH_TOKEN_MISMATCH", "The key is unknown or revoked."],
]);

export interface Caller {
  readonly workspace: string;
  /** It has a token of the gateway's, and so may choose its workspace. */
  readonly isOperator: boolean;
}

interface Question {
  readonly req: IncomingMessage;
  /** What an operator's token needs. A workspace's key may do all within its workspace. */
  readonly scope: Scope;
  readonly askedWorkspace: string | undefined;
}

export async function callerOf(
  gateway: GatewayPort,
  workspaces: WorkspacesService,
  { req, scope, askedWorkspace }: Question,
): Promise<Caller> {
  const key = WORKSPACE_KEY.exec(req.headers.authorization ?? "")?.[1];
  const own = key === undefined ? undefined : await workspaces.authenticate(key);
  // A wrong key counts as a wrong token, so the gateway's throttle covers both.
  if (own === undefined) authorizeOperator(gateway, req, scope);

  const workspace = askedWorkspace ?? own ?? DEFAULT_WORKSPACE;
  const reachable = own === undefined ? await workspaces.list() : [own];
  if (reachable.includes(workspace)) return { workspace, isOperator: own === undefined };
  throw new HoldfastError("WORKSPACE_NOT_FOUND", "You have no workspace of that name.", {
    field: "workspace",
  });
}

function authorizeOperator(gateway: GatewayPort, req: IncomingMessage, scope: Scope): void {
  try {
    gateway.authorize(req, scope);
  } catch (error) {
    const code = isHoldfastError(error) ? error.details?.code : undefined;
    const problem = REFUSALS.get(code);
    if (problem === undefined) throw error;
    throw new HoldfastError(code as string, problem, {
      remedy: 'Send a workspace\'s key as "Authorization: Bearer av_workspace_...".',
    });
  }
}
