import { definePort, type Port } from "@holdfast/registry-core";

/** What this contract asks of the sandbox contract. Without it, no session is sandboxed. */
interface SandboxPolicy {
  isSandboxed(session: { sessionKey?: string | undefined; agentId?: string | undefined }): boolean;
}

export const sandboxPolicyPort: Port<SandboxPolicy> = definePort("sandbox-policy");
