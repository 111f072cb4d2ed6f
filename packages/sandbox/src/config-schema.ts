import type { JsonSchema } from "@holdfast/registry-core";

const TEXT = { type: "string", pattern: "\\S" };
const TEXTS = { type: "array", items: TEXT };
const FLAG = { type: "boolean" };
const ABSOLUTE = { type: "string", pattern: "^/" };
const SIZE = { type: ["string", "number"] };
/** An object is a reference to a secret, which only the use of the ssh backend refuses. */
const INLINE = { type: ["string", "object"], pattern: "\\S" };
const LIMIT = { type: "number", minimum: 0, description: "0 turns the limit off." };

function only(properties: Record<string, object>): object {
  return { type: "object", properties, additionalProperties: false };
}

const SSH = only({
  target: { ...TEXT, description: "user@host:port; the user and the port are optional." },
  command: TEXT,
  workspaceRoot: ABSOLUTE,
  strictHostKeyChecking: FLAG,
  updateHostKeys: FLAG,
  identityFile: TEXT,
  certificateFile: TEXT,
  knownHostsFile: TEXT,
  identityData: INLINE,
  certificateData: INLINE,
  knownHostsData: INLINE,
});

const ULIMIT = {
  ...only({ soft: { type: "integer" }, hard: { type: "integer" } }),
  type: ["string", "integer", "object"],
};

const DOCKER = only({
  image: TEXT,
  containerPrefix: TEXT,
  workdir: ABSOLUTE,
  readOnlyRoot: FLAG,
  tmpfs: TEXTS,
  network: TEXT,
  capDrop: TEXTS,
  user: TEXT,
  env: { type: "object", additionalProperties: { type: "string" } },
  setupCommand: { type: ["string", "array"], items: { type: "string" } },
  pidsLimit: { type: "integer" },
  memory: SIZE,
  memorySwap: SIZE,
  cpus: { type: "number", exclusiveMinimum: 0 },
  gpus: TEXT,
  ulimits: { type: "object", additionalProperties: ULIMIT },
  seccompProfile: TEXT,
  apparmorProfile: TEXT,
  dns: TEXTS,
  extraHosts: TEXTS,
  binds: TEXTS,
});

const SANDBOX = only({
  mode: { enum: ["off", "non-main", "all"], description: "Which sessions are sandboxed." },
  backend: { ...TEXT, description: "local, ssh, docker, podman, or a plugin's." },
  scope: { enum: ["session", "agent", "shared"], description: "Who shares one runtime." },
  workspaceAccess: { enum: ["none", "ro", "rw"], description: "none gives a private copy." },
  workspaceRoot: { ...TEXT, description: "Where the private copies are kept." },
  prune: only({ idleHours: LIMIT, maxAgeDays: LIMIT }),
  ssh: SSH,
  docker: DOCKER,
});

const AGENT = { type: "object", properties: { sandbox: SANDBOX } };
/** Without an id, its block would apply to no one. */
const LISTED_AGENT = {
  type: "object",
  properties: { id: TEXT, sandbox: SANDBOX },
  dependentRequired: { sandbox: ["id"] },
};

/** Other contracts declare the other fields of `agents`. */
export const CONFIG_SCHEMA: Readonly<Record<string, JsonSchema>> = {
  agents: {
    type: "object",
    properties: {
      defaults: AGENT,
      entries: { type: "object", additionalProperties: AGENT },
      list: { type: "array", items: LISTED_AGENT },
    },
  },
};
