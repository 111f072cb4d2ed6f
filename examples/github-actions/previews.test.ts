import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { load } from "js-yaml";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../test-support/files.js";
import { startPostgres } from "../../test-support/postgres.js";
import { previewsHost } from "../../test-support/previews.js";
import { needProgram } from "../../test-support/programs.js";

const workflow = load(readFileSync(new URL("previews.yml", import.meta.url), "utf8"));
const { steps } = workflow.jobs.preview;

/** Runs a step as a runner would, with `shell: bash`. */
async function runStep(context, id, { url, key }, changes = {}) {
  for (const program of ["curl", "jq"]) needProgram(context, program);
  const step = steps.find((it) => it.id === id);
  const values = {
    "vars.HOLDFAST_URL": `${url}/`,
    "secrets.HOLDFAST_KEY": key,
    "github.repository": "acme/payments",
    "github.event.pull_request.number": "482",
  };
  const filled = Object.entries<string>({ ...workflow.env, ...step.env }).map(([name, text]) => [
    name,
    text.replace(/\$\{\{ (.+) \}\}/, (_, expression) => values[expression]),
  ]);
  const dir = tempDir({ output: "", summary: "" });
  const env = {
    PATH: process.env.PATH,
    RUNNER_TEMP: dir,
    GITHUB_OUTPUT: join(dir, "output"),
    GITHUB_STEP_SUMMARY: join(dir, "summary"),
    ...Object.fromEntries(filled),
    ...changes,
  };
  const args = ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run];
  const ended = await promisify(execFile)("bash", args, { env, cwd: dir }).catch((error) => error);
  expect(readdirSync(dir)).toEqual(["output", "summary"]);
  const read = (name) => readFileSync(join(dir, name), "utf8");
  const log = ended.stdout + ended.stderr;
  return { code: ended.code ?? 0, log, output: read("output"), summary: read("summary") };
}

test("the workflow opens a preview, masks its location, and closes it", async (context) => {
  const site = await previewsHost();
  const opened = await runStep(context, "open", site);
  const { location, redacted } = (await site.api("get?repo=acme/payments&number=482")).body;
  expect(redacted).toEqual(["email", "phone"]);
  expect(opened).toMatchObject({
    code: 0,
    log: `::add-mask::${location}\n`,
    output: `location=${location}\n`,
  });
  expect(opened.summary).toMatch(/^The preview acme\/payments#482 lasts until 20.*\n- .*address/);

  expect((await runStep(context, "close", site)).code).toBe(0);
  expect(existsSync(location)).toBe(false);
});

test("a PostgreSQL fork's password is also masked by itself", async (context) => {
  const server = await startPostgres(context);
  onTestFinished(() => server.stop());
  const source = await server.createDatabase("CREATE TABLE people (email text, phone text)");
  const site = await previewsHost({ previews: { yards: { shop: { source } } } });
  const { log, output, summary } = await runStep(context, "open", site);
  const location = output.trim().replace("location=", "");
  const { password } = new URL(location);
  expect(log).toBe(`::add-mask::${location}\n::add-mask::${password}\n`);
  expect(summary).not.toContain(password);
});

test("a refusal fails the step with its cause, and no value is run as a command", async (context) => {
  expect(steps.filter(({ run }) => run.includes("${{"))).toEqual([]);
  const site = await previewsHost();
  const refused = await runStep(context, "open", site, { REDACT: `"; $(touch ran) '` });
  expect(refused).toMatchObject({
    code: 1,
    output: "",
    log: expect.stringContaining("$(touch ran)"),
  });
  const closing = await runStep(context, "close", { ...site, key: "av_workspace_wrong" });
  expect(closing).toMatchObject({ code: 22, log: expect.stringContaining("AUTH_TOKEN_MISMATCH") });
});
