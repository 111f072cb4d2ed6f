import { type ContractToken, contractToken } from "@holdfast/registry-core";
import type { SandboxBackendRegistration } from "./types/backend.js";
import type { SandboxRuntime } from "./types/service.js";

export { SandboxRuntimeRetiredError } from "./errors.js";
export type * from "./types/backend.js";
export type * from "./types/bridge.js";
export type * from "./types/config.js";
export type * from "./types/service.js";

export interface SandboxApi {
  /** Gives a function that ends the registration, which also ends with its generation. */
  readonly registerSandboxBackend: (
    id: string,
    registration: SandboxBackendRegistration,
  ) => () => void;
  readonly runtime: { readonly sandbox: SandboxRuntime };
}

export const sandbox: ContractToken<SandboxApi> = contractToken("sandbox");
