export interface Settings {
  binary: string;
  provider?: string | undefined;
  class?: string | undefined;
  ttl?: string | undefined;
  idleTimeout?: string | undefined;
}

/** The manifest's schema has checked the config. Without a `sandbox` block there is no backend. */
export function readSettings(
  config: Record<string, unknown> | undefined,
  resolvePath: (path: string) => string,
): Settings | undefined {
  const written = config?.sandbox as Partial<Settings> | undefined;
  if (!written) return undefined;
  const binary = written.binary?.trim() ?? "crabbox";
  return {
    ...written,
    // Crabbox runs in the workspace, where a relative path would name a file of the agent's.
    binary: binary.includes("/") ? resolvePath(binary) : binary,
    provider: written.provider?.trim(),
    class: written.class?.trim(),
  };
}

export function labelOf(settings: Settings): string {
  return `${settings.provider ?? "configured"}/${settings.class ?? "default"}`;
}
