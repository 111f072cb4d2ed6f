import { HoldfastError, type Scope, type Store } from "@holdfast/registry-core";
import type { PreviewsService } from "../types/service.js";
import type { OpenInput, PullRequest } from "../types/wire.js";
import { recentEvents } from "../webhook/event-log.js";
import type { Caller } from "./caller.js";

export interface Asked extends Caller {
  readonly query: URLSearchParams;
  /** Unchecked: the service checks every input. */
  readonly body: object;
}

export interface Endpoint {
  readonly method: "GET" | "POST";
  readonly scope: Scope;
  answer(asked: Asked): Promise<unknown>;
}

type Answer = Endpoint["answer"];

const get = (scope: Scope, answer: Answer): Endpoint => ({ method: "GET", scope, answer });
const post = (scope: Scope, answer: Answer): Endpoint => ({ method: "POST", scope, answer });

/** By the last segment of their paths. */
export function endpointsOf(service: PreviewsService, store: Store): Map<string, Endpoint> {
  const { yards, workspaces } = service;
  const table: Record<string, Endpoint> = {
    list: get("operator.read", ({ workspace }) => service.list({ workspace })),
    status: get("operator.read", ({ workspace }) => service.status({ workspace })),
    report: get("operator.read", async ({ query, workspace }) => {
      const { location: _, ...report } = await service.get(pullRequestIn(query), { workspace });
      return report;
    }),
    // The location lets its holder write to the fork, so reading is not enough.
    get: get("operator.write", ({ query, workspace }) =>
      service.get(pullRequestIn(query), { workspace }),
    ),
    // With no signal: the build outlives a caller that hangs up, and a later open finds it.
    open: post("operator.write", ({ body, workspace }) =>
      service.open(body as OpenInput, { workspace }),
    ),
    close: post("operator.write", ({ body, workspace }) =>
      service.close(body as PullRequest, { workspace }),
    ),
    sweep: post("operator.write", ({ body, workspace }) => service.sweep(body, { workspace })),
    yards: get("operator.read", async ({ workspace }) => ({
      yards: await yards.list({ workspace }),
    })),
    promote: post("operator.admin", ({ body, workspace }) =>
      yards.promote(yardIdIn(body), { workspace }),
    ),
    usage: get("operator.read", ({ workspace }) => yards.usage({ workspace })),
    events: get("operator.read", async ({ workspace }) => ({
      events: await recentEvents(store, workspace),
    })),
    workspaces: get("operator.read", async ({ workspace, isOperator }) => ({
      workspaces: isOperator ? await workspaces.list() : [workspace],
    })),
  };
  return new Map(Object.entries(table));
}

function pullRequestIn(query: URLSearchParams): PullRequest {
  return { repo: query.get("repo") ?? "", number: Number(query.get("number")) };
}

function yardIdIn({ yardId }: { yardId?: unknown }): string {
  if (typeof yardId === "string") return yardId;
  throw new HoldfastError("INVALID_INPUT", "yardId must be a Yard's id.", { field: "yardId" });
}
