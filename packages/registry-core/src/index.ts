export {
  type Deferred,
  deferred,
  type InTurn,
  isThenable,
  type MaybePromise,
  oneAtATime,
} from "./async.js";
export type { Call, CallOptions, Work } from "./calls/call.js";
export { type ChainStep, runChain } from "./calls/chain.js";
export {
  type Contract,
  type ContractInstance,
  type ContractToken,
  contractToken,
  defineContract,
} from "./contract.js";
export { type Diagnostic, formatDiagnostic, type Problem, problemOf } from "./diagnostics.js";
export { documentTypeOf } from "./document-type.js";
export {
  DisposalError,
  type ErrorOptions,
  HoldfastError,
  isHoldfastError,
  messageOf,
} from "./errors.js";
export {
  BOUNDED_JSON,
  copyJson,
  isPlainObject,
  type Json,
  type JsonLimits,
  jsonProblem,
  valueAt,
} from "./json.js";
export { withHold } from "./lifetime/lease.js";
export { type Service, serviceSlot } from "./lifetime/services.js";
export { type SharedGeneration, shareGeneration, type SharingOptions } from "./lifetime/shared.js";
export { CLEANUP_ORDER, type RetireReason } from "./lifetime/teardown.js";
export type * from "./lifetime/types.js";
export type { Limits } from "./limits.js";
export type { Unsubscribe } from "./listeners.js";
export type { Around, Observer } from "./observer.js";
export type { Broadcast, Operation, OperationContext } from "./operation.js";
export type { CoreApi, LifecycleApi } from "./plugins/core-api.js";
export { LoadError } from "./plugins/load-error.js";
export {
  type CleanupContext,
  type RuntimeLifecycle,
  runtimeLifecycleSlot,
} from "./plugins/runtime-lifecycle.js";
export type { PluginScope, RegistrarOptions } from "./plugins/scope.js";
export * from "./plugins/types.js";
export { type Clock, systemClock } from "./ports/clock.js";
export * from "./ports/files.js";
export * from "./ports/gateway.js";
export * from "./ports/guarded-fetch.js";
export * from "./ports/jobs.js";
export type { Log, Logger, LogLevel } from "./ports/log.js";
export * from "./ports/media.js";
export * from "./ports/port.js";
export * from "./ports/replicas.js";
export * from "./ports/store.js";
export * from "./ports/vault.js";
export { mayBeAlive, type ProcessMark, thisProcess } from "./process-mark.js";
export { redactJson } from "./redact-json.js";
export { createRegistry } from "./registry.js";
export type { OpenOptions, Registry, RegistryOptions } from "./registry-types.js";
export * from "./schema.js";
export { schemaMistake } from "./schema-shape.js";
export * from "./scopes.js";
export { createSecrets, type Secrets } from "./secrets.js";
export * from "./slot.js";
