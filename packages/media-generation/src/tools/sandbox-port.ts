import { definePort, type Port } from "@holdfast/registry-core";

export interface SandboxSession {
  readonly sessionKey?: string | undefined;
  readonly agentId?: string | undefined;
}

/** What the tools ask of the sandbox contract, if the host has it. */
export interface SandboxPolicy {
  isSandboxed(session: SandboxSession): boolean;
  readFile(
    session: SandboxSession,
    params: { filePath: string; maxBytes: number; signal: AbortSignal },
  ): Promise<Uint8Array>;
}

export const sandboxPolicyPort: Port<SandboxPolicy> = definePort("sandbox-policy");
