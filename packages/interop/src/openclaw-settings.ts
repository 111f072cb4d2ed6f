import { isPlainObject, valueAt } from "@holdfast/registry-core";

// In a field, `*` stands for each member of an object or a list.
const PROVIDER = "models.providers.*";
const MODEL = `${PROVIDER}.models.*`;
/** Earlier releases of OpenClaw keep their agents in `list`. */
export const AGENTS: readonly string[] = ["agents.entries.*", "agents.list.*"];
export const DEFAULTS_AND_AGENTS: readonly string[] = ["agents.defaults", ...AGENTS];

/** All that Holdfast reads of an agent. Its other keys are harmless, unless they are safeguards. */
export const READ_OF_AN_AGENT: readonly string[] = ["id", "sandbox"];

/** They tune features that Holdfast lacks, so going without them opens nothing up. */
export const HARMLESS: readonly string[] = [
  ...under("gateway", "auth.allowTailscale mode nodes reload remote tailscale"),
  ...under("gateway", "trustedProxies"),
  ...under(
    "gateway.controlUi",
    `allowExternalEmbedUrls allowInsecureAuth allowedOrigins automaticallyFetchFavicons
    chatMessageMaxWidth communityInvite dangerouslyAllowHostHeaderOriginFallback
    dangerouslyDisableDeviceAuth embedSandbox environment experimental github sessionObserver
    toolTitles`,
  ),
  ...under("plugins", "installs slots"),
  ...under("tools", "elevated links media web"),
  ...under("tts", "prefsPath"),
  ...under(
    "talk",
    `agentId consultFastMode consultThinkingLevel interruptOnSpeech realtime silenceTimeoutMs
    speechLocale`,
  ),
  ...under("agents", "ownership"),
  ...DEFAULTS_AND_AGENTS.flatMap((agent) =>
    under(
      `${agent}.sandbox`,
      `browser sessionToolsVisibility docker.dangerouslyAllowContainerNamespaceJoin
      docker.dangerouslyAllowExternalBindSources docker.dangerouslyAllowReservedContainerTargets`,
    ),
  ),
  ...under(
    "agents.defaults",
    `authInheritance blockStreamingBreak blockStreamingChunk blockStreamingCoalesce
    blockStreamingDefault bootstrapMaxChars bootstrapTotalMaxChars compaction contextInjection
    contextLimits contextPruning contextTokens cwd decisionModel elevatedDefault embeddedAgent
    experimental fastModeDefault humanDelay imageMaxDimensionPx imageModel imageQuality
    maxConcurrent memorySearch model.fallbacks modelSelectionScope models
    params pdfMaxMb pdfMaxPages pdfModel reasoningDefault repoRoot sessionStore silentReply skills
    skipBootstrap skipOptionalBootstrapFiles startupContext subagents systemAgent thinkingDefault
    toolProgressDetail typingIntervalSeconds typingMode userTimezone utilityModel verboseDefault
    workspace`,
  ),
  ...under(
    "agents.defaults.heartbeat",
    "accountId agentId directPolicy isolatedSession lightContext model target timeoutSeconds to",
  ),
  ...under("models", "catalogRefresh mode"),
  ...under(
    PROVIDER,
    `agentRuntime authHeader injectNumCtxForOpenAICompat localService maxTokens params region
    request timeoutSeconds`,
  ),
  ...under(
    MODEL,
    "agentRuntime compat contextTokens mediaInput metadataSource params thinkingLevelMap",
  ),
];

/** A setting that guards something or says where requests go, and that Holdfast would not apply. */
export interface Safeguard {
  field: string;
  /** What to do, as a phrase. */
  instead: string;
  /** Whether this value asks for nothing that Holdfast does not do anyway. */
  isMet?: (value: unknown, host: { hasSandboxOn: boolean }) => boolean;
}

const BLOCK_TOOLS = "remove it, and block tools with a trusted policy or plugins.deny";
const USE_TOKEN = "use gateway.auth.token";
const USE_PROVIDER_HEADERS = "use the provider's apiKey and headers";
const USE_PROXY = "remove it, and point baseUrl at a local proxy that does this";

export const SAFEGUARDS: readonly Safeguard[] = [
  { field: "$include", instead: "copy the included settings into this file" },
  { field: "gateway.auth.password", instead: USE_TOKEN },
  {
    field: "gateway.auth.rateLimit",
    instead: "remove it; wrong tokens are throttled at a fixed rate",
  },
  { field: "gateway.auth.trustedProxy", instead: USE_TOKEN },
  {
    field: "gateway.tls",
    instead: "remove it, and put a TLS proxy in front",
    isMet: (tls) => valueAt(tls, "enabled") === false,
  },
  { field: "gateway.tools", instead: BLOCK_TOOLS },
  { field: "tools.byProvider", instead: BLOCK_TOOLS },
  { field: "tools.deny", instead: BLOCK_TOOLS },
  {
    field: "tools.exec",
    instead: "remove it; exec runs only in a sandbox, and a trusted policy can ask for approval",
  },
  {
    field: "tools.sandbox",
    instead: BLOCK_TOOLS,
    isMet: (sandbox) => restrictsNoTool(valueAt(sandbox, "tools")),
  },
  { field: "tools.profile", instead: BLOCK_TOOLS, isMet: (profile) => profile === "full" },

  ...DEFAULTS_AND_AGENTS.flatMap((agent): Safeguard[] => [
    {
      field: `${agent}.sandbox.perSession`,
      instead: 'set scope to "session" or "shared"',
      isMet: (_value, { hasSandboxOn }) => !hasSandboxOn,
    },
    { field: `${agent}.tools`, instead: BLOCK_TOOLS, isMet: restrictsNoTool },
    {
      field: `${agent}.modelPolicy`,
      instead: "remove it, and configure only the providers that may be used",
      isMet: (policy) => isPlainObject(policy) && Object.values(policy).every(isEmptyList),
    },
    {
      field: `${agent}.heartbeat.activeHours`,
      instead:
        "remove it to have heartbeats at all hours, or schedule turns with a cron expression",
    },
  ]),

  ...[PROVIDER, MODEL].map((owner): Safeguard => ({
    field: `${owner}.api`,
    instead: 'point baseUrl at an OpenAI-compatible endpoint, and use "openai-completions"',
    isMet: (api) => api === "openai-completions",
  })),
  {
    field: `${PROVIDER}.auth`,
    instead: USE_PROVIDER_HEADERS,
    isMet: (auth) => auth === "api-key" || auth === "token",
  },
  { field: `${PROVIDER}.request.auth`, instead: USE_PROVIDER_HEADERS },
  { field: `${PROVIDER}.request.headers`, instead: USE_PROVIDER_HEADERS },
  { field: `${PROVIDER}.request.proxy`, instead: USE_PROXY },
  { field: `${PROVIDER}.request.tls`, instead: USE_PROXY },
  { field: `${MODEL}.baseUrl`, instead: "give the model a provider of its own" },
  { field: `${MODEL}.headers`, instead: USE_PROVIDER_HEADERS },
];

function under(parent: string, names: string): string[] {
  return names.split(/\s+/).map((name) => `${parent}.${name}`);
}

function restrictsNoTool(tools: unknown): boolean {
  if (!isPlainObject(tools)) return false;
  const { alsoAllow: _adds, profile = "full", deny = [], ...others } = tools;
  return profile === "full" && isEmptyList(deny) && Object.keys(others).length === 0;
}

function isEmptyList(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}
