import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir, writeFiles } from "../../../../test-support/files.js";
import { planMigration } from "../../src/migrate/plan.js";

/** In `marked`, «text» is what the migration must add, and ‹text› what it must take out. */
async function expectMigration(marked: Record<string, string>) {
  const version = (drop: RegExp) =>
    Object.fromEntries(
      Object.entries(marked).map(([name, it]) => [
        name,
        it.replace(drop, "").replace(/[«»‹›]/g, ""),
      ]),
    );
  const dir = tempDir(version(/«[^»]*»/g));
  const plan = await planMigration(dir);
  expect(plan.unparsed).toEqual([]);
  for (const { file, after } of plan.changes) writeFiles(dir, { [file.slice(dir.length)]: after });
  for (const [name, text] of Object.entries(version(/‹[^›]*›/g))) {
    expect(readFileSync(join(dir, name), "utf8")).toBe(text);
  }
  expect(await planMigration(dir)).toMatchObject({ changes: [], unparsed: [] });
  return plan.left;
}

const entry = (body: string) => ({ "index.ts": `export default function (host) {\n${body}\n}\n` });

test.each([
  "host.«runContext.»setRunContext(1); host?.«session.state.»registerSessionExtension(2);",
  "host\n\t// why\n\t.«agent.events.»emitAgentEvent( /* é😀 */ 1 );",
  "host.«agent?.events?.»emitAgentEvent?.(1); (host as any).«runContext.»getRunContext!(1);",
  'if (typeof host.«session?.workflow?.»scheduleSessionTurn === "function") {}',
  "if (host.«runContext?.»getRunContext && !host.«runContext?.»setRunContext) {}",
  'if ("emitAgentEvent" in «(»host«.agent?.events ?? {})») {}',
  "host[«'agent']['events'][»'emitAgentEvent'](); host?.[«`runContext`][»`getRunContext`]();",
  "const { logger, «agent: { events: { »emitAgentEvent: emit« } }», «runContext: { »getRunContext« }» } = host;",
  "let later; const use = () => later.«runContext.»getRunContext(); later = host;",
  "help(1, host); function help(_, it) { it.«runContext.»getRunContext(); }",
  "const help = ({ it }) => it.«runContext.»getRunContext(); help({ it: host });",
  "class A { constructor(private it) {} go() { this.it.«runContext.»getRunContext(); } } new A(host);",
  "class A { #it; constructor(it) { this.#it = it; } go = () => this.#it.«runContext.»getRunContext(); } new A(host);",
  "type Patch = Parameters<typeof host.«runContext.»setRunContext>[0];",
  "function typed(it: OpenClawPluginApi) { it.«runContext.»getRunContext(); }",
])("rewrites %j", async (body) => {
  expect(await expectMigration(entry(body))).toEqual([]);
});

test.each([
  '"host.setRunContext()"; `host.setRunContext()`; /host.setRunContext/; // host.setRunContext()',
  "const api = { setRunContext() {} }; api.setRunContext();",
  "{ const host = new Map(); host.setRunContext(); }",
  "const use = (api) => api.setRunContext(); use({ setRunContext() {} });",
  "class Own { getRunContext() {} go() { this.getRunContext(); } } new Own().getRunContext();",
  "host.runContext.setRunContext(); const { runContext: it } = host; it.getRunContext();",
  "const { setRunContext } = host.runContext; make().session?.workflow.scheduleSessionTurn();",
  "const api = require('other'); api.emitAgentEvent();",
])("leaves %j as it is", async (body) => {
  expect(await expectMigration(entry(body))).toEqual([]);
});

test.each([
  ["host.setRunContext = () => {};", true, "assigned"],
  ["const { setRunContext, ...rest } = host;", true, "rest element"],
  ["const { setRunContext = () => {} } = host;", true, "default value"],
  ["for (const name of ['setRunContext']) host[name]();", true, "computed"],
  ["find().setRunContext();", false, "may not be"],
  ["globalThis.kept.setRunContext();", false, "may not be"],
  ["connect().then((api) => api.setRunContext());", false, "may not be"],
  ["const use = (api) => api.setRunContext(); use(host); use({});", false, "may not be"],
  ["const mine = { ...host, setRunContext() {} }; mine.setRunContext();", false, "may not be"],
  ["const list = { register(it) { it.setRunContext(); } };", false, "may not be"],
])("lists %j, and does not touch it", async (body, certain, reason) => {
  expect(await expectMigration(entry(body))).toMatchObject([
    { line: 2, name: "setRunContext", certain, reason: expect.stringContaining(reason) },
  ]);
});

test("follows the api through ES modules, CommonJS and JSX", async () => {
  const left = await expectMigration({
    "index.ts": `import { view } from "./lib/index.js"; import old from "./old.cjs";
      export default definePluginEntry({ id: "a", register(a) { view(a); old.run(a); } });`,
    "lib/index.ts": 'export { default as view } from "./view.jsx";',
    "lib/view.jsx":
      "export default (b) => <p>b.getRunContext() {b.«runContext.»getRunContext()}</p>;",
    "old.cjs": "module.exports = { run(c) { require('./deep.cjs').go(c); } };",
    "deep.cjs": "exports.go = function (d) { d.«runContext.»clearRunContext(); };",
    "second.cjs": "module.exports = ({ «lifecycle: { »registerRuntimeLifecycle« }» }) => {};",
  });
  expect(left).toEqual([]);
});

test.each([
  ['‹import { flatApi } from "@holdfast/flat-api/plugin";\r\n›', "[a‹, flatApi›]"],
  ['import { ‹flatApi as f, ›type FlatApi } from "@holdfast/flat-api/plugin";\n', "[‹f, ›a]"],
  ['‹import { flatApi } from "@holdfast/flat-api/plugin";\n›', "[\n  a,\n‹  flatApi,\n›]"],
])("takes flatApi out of uses: %j", async (imported, uses) => {
  const code = `\uFEFF${imported}export default { uses: ${uses} };`;
  expect(await expectMigration({ "index.ts": code })).toEqual([]);
});

test("keeps flatApi in uses while a flat call is left", async () => {
  const left = await expectMigration({
    "index.ts": `import { flatApi } from "@holdfast/flat-api/plugin";
      export default { uses: [flatApi], register({ getRunContext, ...rest }) {} };`,
  });
  expect(left).toHaveLength(1);
});

test("passes over dependencies and build output, but not source in a folder named build", async () => {
  const code = (added: string) => `export default (api) => api.${added}getRunContext();\n`;
  const left = await expectMigration({
    "node_modules/a/index.js": code(""),
    "dist/index.js": code(""),
    "lib/index.js": `${code("")}//# sourceMappingURL=index.js.map\n`,
    "src/build/index.js": code("«runContext.»"),
  });
  expect(left).toEqual([]);
});

test("a component that the plugin imports is not taken for an entry", async () => {
  const left = await expectMigration({
    "index.jsx": 'import Page from "./page.jsx"; export default () => <Page />;',
    "page.jsx": "export default (props) => props.getRunContext();",
  });
  expect(left).toMatchObject([{ certain: false }]);
});
