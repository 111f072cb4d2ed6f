import type { IncomingMessage, ServerResponse } from "node:http";
import {
  gatewayPort,
  HoldfastError,
  type HostRoute,
  type Registry,
  storePort,
} from "@holdfast/registry-core";
import type { PreviewsService } from "../types/service.js";
import { MIB, parseObject, readBody } from "./body.js";
import { callerOf } from "./caller.js";
import { endpointsOf } from "./endpoints.js";
import { API_PATH } from "./paths.js";
import { requireMethod, sendFailure, sendJson } from "./replies.js";

const API_DEPTH = API_PATH.split("/").length - 1;

export function apiHandler(registry: Registry, service: PreviewsService): HostRoute["handler"] {
  const gateway = registry.port(gatewayPort);
  const endpoints = endpointsOf(service, registry.port(storePort));

  async function serve(req: IncomingMessage, res: ServerResponse): Promise<void> {
    const { pathname, searchParams: query } = new URL(`http://gateway${req.url}`);
    const endpoint = endpoints.get(pathname.split("/").filter(Boolean).slice(API_DEPTH).join("/"));
    if (!endpoint) {
      throw new HoldfastError("NOT_FOUND", "Nothing is served at this path.", {
        remedy: `Below ${API_PATH} are: ${[...endpoints.keys()].join(", ")}.`,
      });
    }
    requireMethod(res, endpoint.method);

    const askedWorkspace = query.get("workspace")?.trim().toLowerCase() || undefined;
    const question = { req, scope: endpoint.scope, askedWorkspace };
    const caller = await callerOf(gateway, service.workspaces, question);
    const body = endpoint.method === "POST" ? await jsonBodyOf(req) : {};
    sendJson(res, 200, await endpoint.answer({ ...caller, query, body }));
  }

  return (req, res) => serve(req, res).catch((error: unknown) => sendFailure(registry, res, error));
}

async function jsonBodyOf(req: IncomingMessage): Promise<object> {
  const chunks: Buffer[] = [];
  await readBody(req, MIB, (chunk) => chunks.push(chunk));
  return parseObject(Buffer.concat(chunks));
}
