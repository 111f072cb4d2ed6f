import { expect, test } from "vitest";
import { testRegistry } from "../../../test-support/registry.js";
import { interopContract, openclawSettingsIn } from "../src/index.js";

const ignored = (config) =>
  openclawSettingsIn(config).flatMap(({ field, instead }) => (instead ? [] : field));
const refused = (config) =>
  openclawSettingsIn(config).flatMap(({ field, instead }) => (instead ? field : []));
const defaults = (settings) => ({ agents: { defaults: settings } });
const agent = (settings) => ({ agents: { entries: { main: settings } } });
const provider = (settings) => ({ models: { providers: { acme: settings } } });

test("what the host reads under agents and models is left alone", () => {
  const config = {
    ...defaults({
      model: { primary: "acme/m1" },
      systemPrompt: "Be brief.",
      maxSteps: 5,
      sandbox: { mode: "non-main", backend: "docker", docker: { network: "none" } },
      timeoutSeconds: 60,
      heartbeat: { every: "0m", prompt: "Anything new?", session: "main" },
    }),
    ...provider({
      baseUrl: "http://127.0.0.1:1/v1",
      apiKey: "key",
      headers: { "X-Team": "a" },
      models: [{ id: "m1", name: "One", reasoning: true, contextWindow: 8000 }],
    }),
  };
  expect(openclawSettingsIn(config)).toEqual([]);
});

test.each([
  [{ models: { catalogRefresh: { enabled: false } } }, "models.catalogRefresh"],
  [defaults({ workspace: "~/work" }), "agents.defaults.workspace"],
  [defaults({ model: { primary: "a/b", fallbacks: [] } }), "agents.defaults.model.fallbacks"],
  [defaults({ heartbeat: { target: "none" } }), "agents.defaults.heartbeat.target"],
  [defaults({ sandbox: { mode: "all", browser: {} } }), "agents.defaults.sandbox.browser"],
  [
    agent({ sandbox: { docker: { dangerouslyAllowExternalBindSources: true } } }),
    "agents.entries.main.sandbox.docker.dangerouslyAllowExternalBindSources",
  ],
  [{ agents: { list: [{ id: "a", name: "A", sandbox: {} }] } }, "agents.list.0.name"],
  [defaults({ sandbox: { mode: "off", perSession: true } }), "agents.defaults.sandbox.perSession"],
  [{ tools: { sandbox: { tools: { deny: [] } } } }, "tools.sandbox"],
  [defaults({ modelPolicy: { allow: [] } }), "agents.defaults.modelPolicy"],
  [
    agent({ sandbox: { mode: "off" }, tools: { alsoAllow: ["notes"] } }),
    "agents.entries.main.tools",
  ],
  [provider({ api: "openai-completions" }), "models.providers.acme.api"],
  [provider({ models: [{ id: "a" }, { compat: {} }] }), "models.providers.acme.models.1.compat"],
])("%j is ignored", (config, field) => {
  expect([ignored(config), refused(config)]).toEqual([[field], []]);
});

test.each([
  [defaults({ sandbox: { mode: "all", perSession: true } }), "agents.defaults.sandbox.perSession"],
  [{ tools: { sandbox: { tools: { deny: ["write"] } } } }, "tools.sandbox"],
  [{ tools: { sandbox: { tools: { allow: ["read"] } } } }, "tools.sandbox"],
  [{ tools: { exec: { ask: "always" } } }, "tools.exec"],
  [defaults({ modelPolicy: { allow: ["a/*"] } }), "agents.defaults.modelPolicy"],
  [defaults({ heartbeat: { activeHours: {} } }), "agents.defaults.heartbeat.activeHours"],
  [agent({ tools: { deny: ["notes"] } }), "agents.entries.main.tools"],
  [agent({ tools: { allow: ["notes"] } }), "agents.entries.main.tools"],
  [agent({ tools: { profile: "minimal" } }), "agents.entries.main.tools"],
  [{ agents: { list: [{}, { tools: { sandbox: {} } }] } }, "agents.list.1.tools"],
  [provider({ api: "anthropic-messages" }), "models.providers.acme.api"],
  [provider({ auth: "oauth" }), "models.providers.acme.auth"],
  [provider({ request: { proxy: {} } }), "models.providers.acme.request.proxy"],
  [provider({ models: [{ api: "ollama" }] }), "models.providers.acme.models.0.api"],
  [provider({ models: [{ baseUrl: "http://b" }] }), "models.providers.acme.models.0.baseUrl"],
])("%j is refused", (config, field) => {
  expect(refused(config)).toEqual([field]);
});

test("a provider's id may have a dot in it", () => {
  const config = { models: { providers: { "llama.cpp": { api: "openai-completions" } } } };
  expect(openclawSettingsIn(config)).toEqual([
    { field: "models.providers.llama.cpp.api", path: ["models", "providers", "llama.cpp", "api"] },
  ]);
});

test("values of the wrong type are left for the schema to report", () => {
  const config = { agents: "none", models: { providers: { a: null, b: 1, c: { models: "m" } } } };
  expect(openclawSettingsIn(config)).toEqual([]);
});

const docker = { memory: "1g" };
test.each([
  [{ defaults: { sandbox: { mode: "all", docker } } }, "agents.defaults.sandbox.docker.memory"],
  [
    { defaults: { sandbox: { docker } }, list: [{ id: "a", sandbox: { mode: "all" } }] },
    "agents.defaults.sandbox.docker.memory",
  ],
  [
    { defaults: { sandbox: { mode: "all" } }, entries: { a: { sandbox: { docker } } } },
    "agents.entries.a.sandbox.docker.memory",
  ],
  [{ defaults: { sandbox: { docker } } }, undefined],
  [{ defaults: { sandbox: { mode: "all", backend: "docker", docker } } }, undefined],
  [{ defaults: { sandbox: { mode: "all", backend: "local", docker } } }, undefined],
])(
  "Docker settings that count on OpenClaw's default backend get a warning: %j",
  (agents, field) => {
    const logged = [];
    const log = (level, message) => logged.push([level, message]);
    testRegistry({ contracts: [interopContract()], config: { agents }, log });
    const named = logged.map(([level, message]) => [level, /without (\S+)\./.exec(message)[1]]);
    expect(named).toEqual(field ? [["warn", field]] : []);
  },
);
