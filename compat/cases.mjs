import assert from "node:assert/strict";
import { graphitiStandIn } from "./stand-ins.mjs";

/** Read a plugin's start-up code before you add it or change its version. */
export const CASES = [
  {
    name: "clawvault",
    version: "3.5.2",
    id: "clawvault",
    must: "contribute its recall text in `before_prompt_build`",
    async check({ serve, told }) {
      await (await serve()).chat("What did we decide?");
      assert.match(told("system"), /ClawVault Memory Recall Policy/);
    },
  },
  {
    name: "@happycastle/oh-my-openclaw",
    version: "0.21.3",
    id: "oh-my-openclaw",
    must: "prepend its guardrails to a turn",
    async check({ serve, told }) {
      await (await serve()).chat("Good morning");
      assert.match(told("user"), /<anti-hallucination-guardrails>.*Good morning/);
    },
  },
  {
    name: "@laurentenhoor/devclaw",
    version: "1.6.10",
    id: "devclaw",
    must: "answer the `workflow_guide` tool",
    async check({ serve }) {
      const answer = await (await serve()).call("tools.invoke", { name: "workflow_guide" });
      assert.match(JSON.stringify(answer), /# Workflow Configuration Guide/);
    },
  },
  {
    name: "@robertogongora/graphiti",
    version: "0.6.2",
    id: "graphiti",
    must: "report healthy on `/graphiti` against a stand-in, then unreachable",
    async check({ serve }) {
      const server = await graphitiStandIn();
      try {
        const { chat } = await serve({ url: server.url });
        assert.match(await chat("/graphiti"), /Graphiti healthy/);
        server.close();
        assert.match(await chat("/graphiti"), /Graphiti unreachable/);
      } finally {
        server.close();
      }
    },
  },
  {
    name: "@jiggai/kitchen",
    version: "0.6.3",
    id: "kitchen",
    must: "print its URL from `holdfast kitchen open`",
    // Never served here: at the gateway's start it runs `npm rebuild`, and so install scripts.
    async check({ run }) {
      assert.equal((await run("kitchen", "open")).stdout, "http://127.0.0.1:7777\n");
    },
  },
  {
    name: "@mem0/openclaw-mem0",
    version: "1.0.16",
    id: "openclaw-mem0",
    must: "register its CLI, and warn that it has no key",
    async check({ run }) {
      const { stdout, stderr } = await run("mem0", "--help");
      assert.match(stdout, /Mem0 memory plugin commands/);
      assert.match(stderr, /API key not configured/);
    },
  },
  {
    name: "@gekkocompany/orchestra",
    version: "0.3.22",
    id: "orchestra",
    must: "load, as CommonJS",
    async check({ serve }) {
      const { plugins } = await (await serve()).call("plugins.list");
      assert.equal(plugins.find(({ id }) => id === "orchestra")?.runtime?.state, "active");
    },
  },
];
