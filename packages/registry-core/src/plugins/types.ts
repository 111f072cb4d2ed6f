import type { MaybePromise } from "../async.js";
import type { ContractToken } from "../contract.js";
import type { Diagnostic } from "../diagnostics.js";
import type { JsonSchema } from "../schema.js";
import type { CoreApi } from "./core-api.js";

/** The host's config as plugins and contracts see it. It holds no gateway tokens. */
export type HostConfig = Readonly<Record<string, unknown>>;

export type RegistrationMode =
  | "full"
  | "discovery"
  | "tool-discovery"
  | "setup-only"
  | "setup-runtime"
  | "cli-metadata";

export interface UiHint {
  label?: string;
  help?: string;
  placeholder?: string;
  tags?: string[];
  advanced?: boolean;
  sensitive?: boolean;
}

/** What a plugin declares without running. Contracts may read further keys. */
export interface PluginManifest {
  name?: string;
  description?: string;
  version?: string;
  configSchema?: JsonSchema;
  entry?: string;
  /** Overrides the choice that the plugin's services would make. */
  reload?: "overlap" | "handover";
  /** `managed` lets the running host call a runtime lifecycle's `dispose()`. */
  lifetime?: "managed";
  enabledByDefault?: boolean;
  /** Turns a bundled plugin on when one of these config paths is set, or has a listed value. */
  enabledByConfig?: Record<string, true | string[]>;
  /** The names a plugin declares by kind, such as `tools` or `trustedToolPolicies`. */
  contracts?: Record<string, string[] | undefined>;
  toolMetadata?: Record<string, { optional?: boolean } | undefined>;
  cliCommands?: { name: string; description: string; hasSubcommands?: boolean }[];
  uiHints?: Record<string, UiHint>;
  [key: string]: unknown;
}

/** What the operator set under `plugins.entries.<id>`, apart from the plugin's own config. */
export interface PluginSettings {
  lifetime?: "managed";
  grants?: string[];
  hooks?: {
    allowPromptInjection?: boolean;
    allowConversationAccess?: boolean;
    timeoutMs?: number;
    timeouts?: Record<string, number | undefined>;
  };
}

export interface PluginOptions {
  manifest?: PluginManifest | undefined;
  /** Becomes `api.pluginConfig`. */
  config?: Record<string, unknown> | undefined;
  settings?: PluginSettings | undefined;
  /** Code that the host passes in directly is `bundled` unless it says otherwise. */
  origin?: "bundled" | "external" | undefined;
  explicitlyEnabled?: boolean | undefined;
  /** The entry file. */
  source?: string | undefined;
  rootDir?: string | undefined;
  /** Identifies the source that is running. */
  digest?: string | undefined;
}

export interface PluginInfo extends Readonly<PluginOptions> {
  readonly id: string;
  readonly name: string;
  readonly version: string | undefined;
  readonly description: string | undefined;
  readonly origin: "bundled" | "external";
}

/** The core's members of `api`, with the slice of each contract in `Uses`. */
export type PluginApi<Uses extends readonly ContractToken[] = []> = Uses extends readonly [
  ContractToken<infer Slice>,
  ...infer Rest extends readonly ContractToken[],
]
  ? Slice & PluginApi<Rest>
  : CoreApi;

export interface PluginDefinition<Api = never> {
  readonly id: string;
  readonly name?: string | undefined;
  readonly description?: string | undefined;
  readonly version?: string | undefined;
  /** A host that lacks one of these refuses the load, by name. */
  readonly uses?: readonly ContractToken[] | undefined;
  /** Synchronous. Slow set-up belongs in a service. */
  register(api: Api): void;
}

/** A definition fresh from its source, for one generation. */
export interface OpenedPlugin extends PluginOptions {
  definition: PluginDefinition;
  /** What loading the source had to say. */
  diagnostics?: readonly Diagnostic[] | undefined;
  /** Runs last in disposal: removes what the code left behind, and says what that was. */
  sweep?: (() => readonly Diagnostic[]) | undefined;
  /** The `file:line:column` in the plugin's source from which an error was thrown. */
  locate?: ((error: unknown) => string | undefined) | undefined;
}

/** A plugin that is read when its turn comes, so that queued reloads see the newest files. */
export interface PluginSource {
  readonly id: string;
  /** Shown in the plugin's status if it cannot be opened. */
  readonly manifest?: PluginManifest | undefined;
  /** Its place in the load order. By default, after every plugin loaded so far. */
  readonly position?: number | undefined;
  open(): MaybePromise<OpenedPlugin>;
}

export type Plugin = PluginDefinition | PluginSource;

export interface PluginStatus {
  id: string;
  status: "active" | "degraded" | "failed" | "disabled";
  /** Of the generation that is serving or, without one, of the load that failed. */
  manifest: PluginManifest | undefined;
  generation: number | undefined;
  digest: string | undefined;
  /** Those of the serving generation, then of a failed reload and of retired generations. */
  diagnostics: Diagnostic[];
}

/** Types `api` from `uses`. */
export function definePlugin<const Uses extends readonly ContractToken[] = []>(
  definition: PluginDefinition<PluginApi<Uses>> & { readonly uses?: Uses },
): PluginDefinition<PluginApi<Uses>> {
  return definition;
}
