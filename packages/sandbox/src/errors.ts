import { HoldfastError } from "@holdfast/registry-core";

/** A backend throws it only on its provider's word that this very runtime is gone for good. */
export class SandboxRuntimeRetiredError extends HoldfastError {
  override readonly name: string = "SandboxRuntimeRetiredError";
  readonly runtimeId: string;

  constructor(runtimeId: string) {
    super("SANDBOX_RUNTIME_RETIRED", `The sandbox runtime "${runtimeId}" is gone for good.`);
    this.runtimeId = runtimeId;
  }
}

/** Not by `instanceof`, since a plugin may bring its own copy of the class. */
export function isRetirementOf(error: unknown, runtimeId: string): boolean {
  const thrown = error as Partial<SandboxRuntimeRetiredError> | null | undefined;
  return thrown?.name === "SandboxRuntimeRetiredError" && thrown.runtimeId === runtimeId;
}

export function invalidRequest(field: string, problem: string, remedy?: string): HoldfastError {
  return new HoldfastError("INVALID_REQUEST", problem, { field, remedy });
}

export function runtimeRemoved(runtimeId: string): HoldfastError {
  return new HoldfastError(
    "SANDBOX_RUNTIME_REMOVED",
    `The sandbox runtime "${runtimeId}" is being removed, or is gone.`,
    {
      retryable: true,
      remedy: "Ask again for a new one. If its removal failed, recreate it again first.",
    },
  );
}

export function hostClosing(): HoldfastError {
  return new HoldfastError("HOST_CLOSING", "The host is shutting down.", { retryable: true });
}
