import { type HostConfig, type JsonSchema, type Secrets, valueAt } from "@holdfast/registry-core";
import type { ForkSettings, YardAddress } from "./yards/types.js";

export const DEFAULT_WORKSPACE = "default";
export const WORKSPACE_PATTERN = "^[a-z0-9][a-z0-9_-]{0,63}$";

export interface YardSettings extends ForkSettings, Omit<YardAddress, "kind" | "location"> {
  /** A SQLite file, a PostgreSQL URL or a document collection. It may hold a password. */
  readonly source: string;
  readonly workspace: string;
}

export interface RepoSettings {
  readonly sourceYardId: string;
  readonly redact?: readonly string[];
  readonly sampleRate?: number;
  readonly ttlHours?: number;
  /** Also opens previews for pull requests from forked repositories. */
  readonly allowForks?: boolean;
  /** That of its source Yard. */
  readonly workspace: string;
}

export interface PreviewSettings {
  readonly yards: ReadonlyMap<string, YardSettings>;
  readonly github: {
    readonly secret: string | undefined;
    /** By full name, in lower case. */
    readonly repos: ReadonlyMap<string, RepoSettings>;
  };
  readonly sweepMinutes: number;
  /** How many forks one process builds at a time. */
  readonly maxConcurrentForks: number;
}

const NAME = { type: "string", minLength: 1 };
const NAMES = { type: "array", items: NAME };
const SOME_NAMES = { ...NAMES, minItems: 1 };

function closed(properties: object, required: string[] = []): JsonSchema {
  return { type: "object", additionalProperties: false, required, properties };
}

const REFERENCE = closed(
  { table: NAME, columns: SOME_NAMES, parent: NAME, parentColumns: SOME_NAMES },
  ["table", "columns", "parent"],
);

const YARD = closed(
  {
    source: NAME,
    workspace: { type: "string", pattern: WORKSPACE_PATTERN },
    references: { type: "array", items: REFERENCE },
    owners: {
      type: "object",
      additionalProperties: { type: ["string", "array", "null"], items: NAME },
    },
    keepAll: NAMES,
    exclude: NAMES,
    derivedKeys: NAMES,
    forkServer: NAME,
    pgDump: NAME,
    omitObjects: NAMES,
    lockWaitSeconds: { type: "number", minimum: 0 },
  },
  ["source"],
);

const REPO = closed(
  {
    sourceYardId: NAME,
    redact: SOME_NAMES,
    sampleRate: { type: "number", exclusiveMinimum: 0, maximum: 1 },
    ttlHours: { type: "number" },
    allowForks: { type: "boolean" },
  },
  ["sourceYardId"],
);

export const CONFIG_SCHEMA: Readonly<Record<string, JsonSchema>> = {
  previews: closed({
    yards: { type: "object", additionalProperties: YARD },
    github: closed({ secret: NAME, repos: { type: "object", additionalProperties: REPO } }),
    sweepMinutes: { type: "number", minimum: 0.1, maximum: 1440 },
    maxConcurrentForks: { type: "integer", minimum: 1 },
  }),
};

interface Written {
  yards?: Record<string, Omit<YardSettings, "workspace">>;
  github?: { secret?: string; repos?: Record<string, Omit<RepoSettings, "workspace">> };
  sweepMinutes?: number;
  maxConcurrentForks?: number;
}

export function previewSettings(config: HostConfig): PreviewSettings {
  const written = (valueAt(config, "previews") ?? {}) as Written;
  const yards = new Map<string, YardSettings>();
  for (const [id, yard] of Object.entries(written.yards ?? {})) {
    yards.set(id, { workspace: DEFAULT_WORKSPACE, ...yard });
  }
  const repos = new Map<string, RepoSettings>();
  for (const [name, repo] of Object.entries(written.github?.repos ?? {})) {
    const workspace = yards.get(repo.sourceYardId)?.workspace ?? DEFAULT_WORKSPACE;
    repos.set(name.trim().toLowerCase(), { ...repo, workspace });
  }
  return {
    yards,
    github: { secret: written.github?.secret, repos },
    sweepMinutes: written.sweepMinutes ?? 5,
    maxConcurrentForks: written.maxConcurrentForks ?? 2,
  };
}

/** Hides the webhook's secret and the Yards' passwords in logs and diagnostics. */
export function concealPreviewSecrets(config: HostConfig, secrets: Secrets): void {
  const { yards, github } = previewSettings(config);
  if (github.secret) secrets.add(github.secret);
  for (const yard of yards.values()) concealPasswords(yard, secrets);
}

export function concealPasswords(
  { source, forkServer = "" }: Pick<YardSettings, "source" | "forkServer">,
  secrets: Secrets,
): void {
  for (const password of [source, forkServer].flatMap(passwordsIn)) secrets.add(password);
}

/** By its text, since a mistyped URL that no parser takes still has a password in it. */
function passwordsIn(location: string): string[] {
  const beforeHost = /^\s*[a-z][\w+.-]*:\/\/[^:/]*:(.+)@/is.exec(location)?.[1];
  const inQuery = [...location.matchAll(/(?:^|[?&\s])(?:ssl)?password=([^&\s]+)/gi)];
  const written = [beforeHost, ...inQuery.map((match) => match[1])];
  return written.flatMap((password) => (password ? [password, decoded(password)] : []));
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
