export interface Failure {
  code: string;
  message: string;
  details?: Record<string, unknown>;
  retryable?: boolean;
}

export type Frame =
  | { type: "res"; id: string; ok: true; payload: unknown }
  | { type: "res"; id: string; ok: false; error: Failure }
  | { type: "event"; event: string; payload: unknown };

export interface Hello {
  server: { version: string; connId: string; bootId: string };
  features: { methods: string[] };
  auth: { scopes: string[] };
  policy: { maxPayload: number; tickIntervalMs: number };
  /** Where the REST routes of previews are, if the host has them and the token may read them. */
  previewsPath?: string;
}

/** What a call rejects with. The code `DISCONNECTED` means that it may or may not have run. */
export class CallError extends Error {
  readonly code: string;
  readonly details: Record<string, unknown> | undefined;
  readonly retryable: boolean;

  constructor({ code, message, details, retryable = false }: Failure) {
    super(message);
    this.code = code;
    this.details = details;
    this.retryable = retryable;
  }
}

export function disconnected(): CallError {
  const message = "The connection to the host was lost.";
  return new CallError({ code: "DISCONNECTED", message, retryable: true });
}
