import type { Operation } from "@holdfast/registry-core";
import type { SandboxRecreateParams, SandboxService } from "./types/service.js";

export const CHANGED_EVENT = "sandbox.changed";

const TEXT = { type: "string", minLength: 1, maxLength: 1024 };
const NO_PARAMS = { type: "object", additionalProperties: false };

export function sandboxOperations(service: SandboxService): Operation[] {
  return [
    {
      name: "sandbox.list",
      description: "Lists the sandbox backends, and the runtimes with their present state.",
      scope: "operator.read",
      params: NO_PARAMS,
      handler: (_params, context) => service.list(context),
    },
    {
      name: "sandbox.recreate",
      description: "Removes runtimes, given one of all, session, agent and runtimeId.",
      scope: "operator.admin",
      params: {
        ...NO_PARAMS,
        properties: {
          all: { type: "boolean" },
          session: TEXT,
          agent: TEXT,
          runtimeId: TEXT,
          backend: TEXT,
          force: { type: "boolean" },
        },
      },
      handler: (which: SandboxRecreateParams, context) => service.recreate(which, context),
    },
    {
      name: "sandbox.prune",
      description: "Removes the runtimes that are past their idle or age limit and not in use.",
      scope: "operator.admin",
      params: NO_PARAMS,
      handler: (_params, context) => service.prune(context),
    },
  ];
}
