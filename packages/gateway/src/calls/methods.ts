import {
  defineSlot,
  isScope,
  type Logger,
  type PluginScope,
  type Scope,
  SCOPES,
  type Slot,
} from "@holdfast/registry-core";
import type { MethodHandler, MethodOptions } from "../plugin.js";
import { refuseField, trimmed } from "../registration.js";
import type { Operations } from "./operations.js";

const ADMIN = "operator.admin";
const ADMIN_PREFIXES = ["config.", "exec.approvals.", "wizard.", "update."];

export interface Method {
  readonly name: string;
  readonly handler: MethodHandler;
  readonly scope: Scope;
  readonly advertise: boolean;
  readonly controlPlaneWrite: boolean;
  readonly logger: Logger;
}

export const methodSlot: Slot<Method> = defineSlot("gateway method");

export function registerMethod(
  scope: PluginScope,
  operations: Operations,
  givenName: string,
  handler: MethodHandler,
  options: MethodOptions | undefined,
): void {
  const name = trimmed(givenName);
  const asked: unknown = options?.scope ?? ADMIN;
  if (name === "") return refuseField(scope, "name", "The method has no name.", "Pass it first.");
  if (typeof handler !== "function") {
    return refuseField(scope, "handler", `Method "${name}" has no handler.`, "Pass a function.");
  }
  if (!isScope(asked)) {
    const remedy = `Use one of ${SCOPES.join(", ")}.`;
    return refuseField(scope, "scope", `Method "${name}" has an unknown scope.`, remedy);
  }
  const operation = operations.get(name);
  if (name === "connect" || (operation && !operation.yieldsToPlugins)) {
    const message = `The gateway method "${name}" is the host's own.`;
    return scope.refuse({ code: "NAME_TAKEN", field: "name", message, remedy: "Rename it." });
  }
  if (operation) {
    const message = `Method "${name}" answers in place of the host's own of that name.`;
    scope.warn({ code: "OPERATION_HIDDEN", field: "name", message, remedy: "Rename it." });
  }

  const adminPrefix = ADMIN_PREFIXES.find((prefix) => name.startsWith(prefix));
  if (adminPrefix && asked !== ADMIN) {
    scope.warn({
      code: "SCOPE_RAISED",
      field: "scope",
      message: `Method "${name}" needs ${ADMIN}, like every name that begins "${adminPrefix}".`,
      remedy: `Rename it, or ask for ${ADMIN}.`,
    });
  }
  const method: Method = {
    name,
    handler,
    scope: adminPrefix ? ADMIN : asked,
    advertise: options?.advertise !== false,
    controlPlaneWrite: options?.controlPlaneWrite === true,
    logger: scope.logger,
  };
  scope.add(methodSlot, method, name);
}
