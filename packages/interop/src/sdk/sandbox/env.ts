export interface SanitizeOptions {
  /** Allows only what a shell needs, and `customAllowedPatterns`. */
  strictMode?: boolean | undefined;
  customBlockedPatterns?: readonly RegExp[] | undefined;
  customAllowedPatterns?: readonly RegExp[] | undefined;
}

export interface SanitizedEnv {
  allowed: Record<string, string>;
  /** Names alone, so that it can be logged. */
  blocked: string[];
  warnings: string[];
}

const CREDENTIAL = /(TOKEN|PASSWORD|SECRET|(API|ADMIN|PRIVATE|SECRET|SECRET_ACCESS)_KEY)$/i;
const NEEDED_BY_A_SHELL = /^(PATH|HOME|USER|SHELL|TERM|TZ|LANG|LC_\w*|NODE_ENV)$/i;

/** Leaves out the variables whose names look like those of credentials. */
export function sanitizeEnvVars(
  env: Readonly<Record<string, string | undefined>>,
  options: SanitizeOptions = {},
): SanitizedEnv {
  const { strictMode = false, customBlockedPatterns = [], customAllowedPatterns = [] } = options;
  const isBlocked = (name: string): boolean =>
    matches(name, [CREDENTIAL, ...customBlockedPatterns]) ||
    (strictMode && !matches(name, [NEEDED_BY_A_SHELL, ...customAllowedPatterns]));

  const sanitized: SanitizedEnv = { allowed: {}, blocked: [], warnings: [] };
  for (const [written, value] of Object.entries(env)) {
    const name = written.trim();
    if (name === "" || value === undefined) continue;
    if (isBlocked(name) || value.includes("\0")) sanitized.blocked.push(name);
    else sanitized.allowed[name] = value;
  }
  return sanitized;
}

/** By `search`, since `test` on a global pattern remembers where it stopped. */
function matches(name: string, patterns: readonly RegExp[]): boolean {
  return patterns.some((pattern) => name.search(pattern) !== -1);
}
