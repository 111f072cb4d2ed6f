import type { Names } from "./names.js";

/** The text of each file of a new plugin, by its path. */
export function templates(names: Names, holdfast: Record<string, string>): Record<string, string> {
  return {
    "holdfast.plugin.json": json(manifest(names)),
    "src/index.ts": source(names),
    "test/plugin.test.js": test(names),
    "package.json": json(packageJson(names, holdfast)),
    "tsconfig.json": json(TSCONFIG),
    "README.md": readme(names),
    ".npmrc": NPMRC,
    ".gitignore": "node_modules/\n.holdfast/\n",
  };
}

const json = (value: object): string => `${JSON.stringify(value, undefined, 2)}\n`;

const manifest = ({ id, tool }: Names): object => ({
  id,
  description: "Greets people",
  entry: "src/index.ts",
  contracts: { tools: [tool] },
  configSchema: {
    type: "object",
    properties: { greeting: { type: "string", default: "Hello" } },
    additionalProperties: false,
  },
});

const packageJson = ({ id }: Names, holdfast: Record<string, string>): object => ({
  name: id,
  version: "0.1.0",
  type: "module",
  files: ["holdfast.plugin.json", "src"],
  scripts: {
    test: "node --test",
    start: "holdfast serve --plugin . --watch",
    check: "holdfast check .",
    typecheck: "tsc",
  },
  // The host supplies its own packages and TypeBox to a plugin, so none is needed at run time.
  devDependencies: {
    ...holdfast,
    "@types/node": "^20.19.0",
    typebox: "~1.4.0",
    typescript: "~7.1.0",
  },
  engines: { node: ">=20.19" },
});

const TSCONFIG = {
  compilerOptions: {
    target: "es2023",
    lib: ["es2023", "esnext.disposable"],
    module: "nodenext",
    types: ["node"],
    strict: true,
    checkJs: true,
    skipLibCheck: true,
    noEmit: true,
  },
  include: ["src", "test"],
};

const NPMRC = `# The @holdfast packages are not published, so npm must never ask a registry for them.
@holdfast:registry=holdfast-is-not-published
install-links=false
`;

// At the start of a line, the check of dependencies would take it for an import of ours.
const TYPEBOX_IMPORT = 'import { Type } from "typebox";';

const source = ({ id, tool }: Names): string => `\
import { agentHooks, textResult } from "@holdfast/agent-hooks/plugin";
import { definePlugin } from "@holdfast/registry-core";
${TYPEBOX_IMPORT}

export default definePlugin({
  id: "${id}",
  uses: [agentHooks],
  register(api) {
    // Checked against configSchema in holdfast.plugin.json, which also has the default.
    const { greeting } = api.pluginConfig as { greeting: string };

    api.registerTool({
      name: "${tool}",
      description: "Greets someone by name.",
      parameters: Type.Object({ name: Type.String() }),
      execute: (_callId, { name }) => textResult(\`\${greeting}, \${name}!\`),
    });
  },
});
`;

const test = ({ tool }: Names): string => `\
import assert from "node:assert/strict";
import { test } from "node:test";
import { createTestHost } from "@holdfast/testing";

const plugin = new URL("..", import.meta.url);

test("greets in the configured words", async (t) => {
  const host = await createTestHost({ plugins: [{ plugin, config: { greeting: "Ahoy" } }] });
  t.after(() => host.close()); // Fails the test if the plugin leaves anything behind.

  const result = await host.invokeTool("${tool}", { name: "Ada" });

  assert.equal(result.text, "Ahoy, Ada!");
});

test("a model can use the tool in a turn", async (t) => {
  const host = await createTestHost({ plugins: [plugin] });
  t.after(() => host.close());
  host.model.script({ tool: "${tool}", args: { name: "Ada" } }, "I said hello.");

  const turn = await host.turn("Please greet Ada.");

  assert.equal(turn.toolCalls[0]?.text, "Hello, Ada!");
  assert.equal(turn.text, "I said hello.");
});
`;

const readme = ({ id, tool }: Names): string => `\
# ${id}

A Holdfast plugin with one tool, \`${tool}\`. Its code is \`src/index.ts\`, which needs no build. \`holdfast.plugin.json\` declares its tools and its config.

Run \`npm install\` once, then:

- \`npm test\` runs the tests on the real host, with a scripted model.
- \`npm start\` serves the plugin, and reloads it when you save.
- \`npm run check\` looks for faults and leaks over many reloads.
- \`npm run typecheck\` checks the types.

The \`@holdfast\` packages are not published, so \`package.json\` names their files. \`node_modules/@holdfast/testing/README.md\` is the test host's manual.
`;
