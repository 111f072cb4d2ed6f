export * from "./plugin-entry.js";
export { optionalStringEnum, stringEnum } from "./string-enum.js";
export {
  createActionGate,
  readNumberParam,
  readStringArrayParam,
  readStringParam,
} from "./tool-params.js";
export * from "./tool-results.js";
export { createDedupeCache } from "./dedupe.js";
export { formatErrorMessage } from "./error-runtime.js";
export { KeyedAsyncQueue } from "./keyed-async-queue.js";
export { DEFAULT_ACCOUNT_ID, normalizeAccountId } from "./routing.js";
export { isSecretRef } from "./secret-input.js";
