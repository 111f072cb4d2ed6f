import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, type TestContext } from "vitest";
import { createProgram } from "../packages/cli/src/program.js";
import { withProgramApart } from "../packages/cli/src/sandbox/program.js";
import { makeExampleShop } from "../scripts/example-shop.mjs";
import { example, serveExamples } from "../test-support/examples.js";
import { tempDir } from "../test-support/files.js";
import { phonePhoto, picture } from "../test-support/images.js";
import { readMarkdown } from "../test-support/markdown.js";
import { modelServer } from "../test-support/model-server.js";
import { startProxy } from "../test-support/nginx.js";
import { blocksOf, fileNameOf, PageReader, ROOT } from "../test-support/page-reader.js";
import { freePort } from "../test-support/ports.js";
import { query, startPostgres } from "../test-support/postgres.js";
import { needProgram } from "../test-support/programs.js";
import { commandLines, commandsIn } from "../test-support/shell.js";

const DOCS = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
const PAGES = ["README.md", ...DOCS.map((name) => `docs/${name}`)];

const BY_PACKAGING_CHECK = "needs a registry; npm run packaging:check does it";
const NEEDS_TERMINAL = "needs a terminal";

const LEAKING_PLUGIN = {
  "my-plugin/holdfast.plugin.json": '{ "id": "my-plugin", "configSchema": { "type": "object" } }',
  "my-plugin/index.ts": `function poll() {}
export default function () {
  setInterval(poll, 1000);
}
`,
};

function filesOf(dir: string, as: string) {
  const read = (name: string) => [`${as}/${name}`, readFileSync(join(dir, name))];
  return Object.fromEntries(readdirSync(dir).map(read));
}

function notesTarball(): Buffer {
  const cwd = tempDir({
    ...filesOf(example("plugins/notes"), "package"),
    "package/package.json": '{ "name": "notes", "version": "1.2.0" }',
  });
  return execFileSync("tar", ["cz", "package"], { cwd });
}

function makeShop(file: string): string {
  mkdirSync(dirname(file), { recursive: true });
  makeExampleShop(file);
  return file;
}

const withExamples = async () => new PageReader({ host: await serveExamples() });

/** What each page takes for granted. A page that is not listed starts in an empty folder. */
const READERS: Record<string, (context: TestContext) => PageReader | Promise<PageReader>> = {
  "README.md": () =>
    new PageReader({
      notRun: { "npm start": "installs and builds the checkout", "npm test": "is what runs this" },
    }),

  "docs/benchmarks.md": () => new PageReader({ notRun: { "BENCH_NODE=": "takes many minutes" } }),

  async "docs/chat.md"() {
    const model = await modelServer(() => ({ text: "Noted." }));
    return new PageReader({
      host: await serveExamples(model.config),
      notRun: { "npx holdfast call plugin.approval.resolve": "needs a waiting call's id" },
    });
  },

  async "docs/cli.md"(context) {
    needProgram(context, "espeak-ng");
    needProgram(context, "ffmpeg");
    needProgram(context, "bwrap", "bubblewrap");
    const reader: PageReader = new PageReader({
      files: {
        ...LEAKING_PLUGIN,
        ...filesOf(example("plugins/procedural"), "plugins/procedural"),
        "holdfast.config.json5": "{}",
        "notes-1.2.0.tgz": notesTarball(),
        "book.txt": "Chapter one.",
        "photo.jpg": await phonePhoto(),
        "scan.png": await picture().png().toBuffer(),
      },
      typed: { "| aplay": "> /dev/null" },
      notRun: {
        "holdfast plugins install @acme/": "needs a registry",
        "holdfast plugins install git+": "needs a git server",
        "holdfast generate video": "needs OpenAI",
        "holdfast sandbox shell": NEEDS_TERMINAL,
      },
      special: {
        async json({ code }) {
          const args = JSON.parse(code).args.join(" ").replace("/path/to/", "");
          expect(await reader.shell(`holdfast ${args}`)).toMatchObject({ code: 0 });
        },
      },
    });
    makeShop(join(reader.dir, "shop.sqlite"));
    return reader;
  },

  "docs/dashboard.md": async () =>
    new PageReader({ host: await serveExamples(), typed: { '"seconds":30': '"seconds":1' } }),

  "docs/embedding.md"() {
    const plugin = blocksOf("README.md").filter(fileNameOf);
    const files = Object.fromEntries(plugin.map((block) => [fileNameOf(block), block.code]));
    return new PageReader({ files });
  },

  "docs/errors.md"(context) {
    needProgram(context, "curl");
    return withExamples();
  },

  async "docs/files.md"(context) {
    needProgram(context, "curl");
    needProgram(context, "jq");
    const files = { "photo.jpg": await phonePhoto() };
    return new PageReader({ host: await serveExamples(), files });
  },

  "docs/first-plugin.md"() {
    // The page adds a line that leaks, and below it one that cleans up.
    const outcomes = [
      { code: 1, stdout: expect.stringMatching(/src\/index\.ts:9:\d+: error LEFTOVER_TIMER/) },
      { code: 0 },
    ];
    const reader: PageReader = new PageReader({
      typed: { "npm start": "holdfast serve --plugin . --watch" },
      notRun: { "npm install": "needs a registry; packages/cli/test/init.test.ts does it" },
      special: {
        async js({ code }) {
          const file = join(reader.dir, "greeter/src/index.ts");
          writeFileSync(file, readFileSync(file, "utf8").replace(/^ +\/\/ Checked/m, `${code}$&`));
          expect(await reader.shell("holdfast check .")).toMatchObject(outcomes.shift()!);
        },
      },
    });
    return reader;
  },

  "docs/installing.md": () =>
    new PageReader({
      notRun: {
        "npm run pack": BY_PACKAGING_CHECK,
        "npm install": BY_PACKAGING_CHECK,
        "node /path/to/tarballs/install.mjs": BY_PACKAGING_CHECK,
      },
    }),

  "docs/lifetimes.md": withExamples,

  "docs/media.md"(context) {
    needProgram(context, "espeak-ng");
    return withExamples();
  },

  "docs/migrating.md": () =>
    new PageReader({ files: filesOf(example("plugins/word-count"), "my-plugin") }),

  async "docs/operations.md"(context) {
    const site = async () => ({ port: await freePort(), upstreams: [await freePort()] });
    const analyze = needProgram(context, "systemd-analyze", "systemd");
    const reader: PageReader = new PageReader({
      host: await serveExamples(),
      special: {
        // packages/control-ui/test/proxy.test.ts uses the dashboard through it.
        nginx: async () => startProxy(context, [await site(), await site()]),
        async ini({ code }) {
          const unit = join(reader.dir, "holdfast@8080.service");
          writeFileSync(unit, code.replace("/usr/local/bin/holdfast", process.execPath));
          const { status, stderr } = spawnSync(analyze, ["verify", unit], { encoding: "utf8" });
          // It also has opinions on the machine's own units.
          expect(stderr).not.toContain("holdfast@");
          expect(status).toBe(0);
        },
      },
    });
    return reader;
  },

  async "docs/previews.md"(context) {
    needProgram(context, "curl");
    needProgram(context, "sqlite3");
    const postgres = await startPostgres(context);
    onTestFinished(() => postgres.stop());
    await query(postgres.url(), "CREATE DATABASE payments");

    const payments = { source: makeShop(join(tempDir(), "payments.sqlite")) };
    const reader = new PageReader({
      host: await serveExamples({ previews: { yards: { payments } } }),
      notRun: { "gh pr list": "needs GitHub" },
      special: { sql: ({ code }) => query(postgres.url("payments"), code) },
    });
    makeShop(join(reader.dir, "examples/shop/shop.sqlite"));
    return reader;
  },

  "docs/sandbox.md"(context) {
    needProgram(context, "bwrap", "bubblewrap");
    return new PageReader({
      notRun: { "sudo apt-get": "changes the machine", "holdfast sandbox shell": NEEDS_TERMINAL },
    });
  },
};

describe("the examples work", () => {
  test.for(PAGES)("%s", { timeout: 240_000 }, async (page, context) => {
    const reader = (await READERS[page]?.(context)) ?? new PageReader();
    await expect(reader.follow(page)).resolves.toBeUndefined();
  });
});

test.each([
  ["ts", "const loose = 1;", 'Nothing runs this "ts" block'],
  ["text output", "after nothing", 'Nothing runs this "text output" block'],
  ["json5", "{ gateway: { prot: 1 } }", "prot"],
  ["json5", "{ unread: {} }", "CONFIG_IGNORED"],
  ["js", "// fails.mjs\nthrow new Error('broken');", "broken"],
  ["js", "// prints.mjs\nconsole.log(1);\n```\n```text output\n2", "strictly equal"],
  ["ts", "// idle/index.ts\nexport default () => {};", 'never serves its plugin "idle"'],
  ["sh", "holdfast holds", "holdfast holds failed"],
  ["sh", "true | uname", "may need something outside"],
])("a page fails with the %s block %j", async (info, code, problem) => {
  const dir = tempDir({ "page.md": `\`\`\`${info}\n${code}\n\`\`\`\n` });
  await expect(new PageReader().follow(join(dir, "page.md"))).rejects.toThrow(problem);
});

function silence(command: ReturnType<typeof createProgram>): void {
  command.configureOutput({ writeErr() {} }).commands.forEach(silence);
}

/** The command's complaint about these words, if it has one. */
async function usageProblem(args: string[]): Promise<string | undefined> {
  const accepted = new Error("accepted");
  const program = createProgram().hook("preAction", () => {
    throw accepted;
  });
  silence(program);
  try {
    await program.parseAsync(withProgramApart(program, args), { from: "user" });
    return "it has no action";
  } catch (error) {
    return error === accepted ? undefined : `${args.join(" ")}: ${(error as Error).message}`;
  }
}

test("the command accepts every holdfast line, also one that is not run", async () => {
  const scripts = PAGES.flatMap(blocksOf).filter(({ info }) => info === "sh");
  const lines = scripts.flatMap(({ code }) => commandLines(code));
  const commands = (await Promise.all(lines.map(commandsIn))).flat();
  const ours = commands.filter(([program]) => program === "holdfast");

  expect(ours.length).toBeGreaterThan(0);
  for (const words of ours) {
    expect(await usageProblem(words.slice(1))).toBeUndefined();
  }
  expect(await usageProblem(["serve", "--wach"])).toContain("unknown option");
});

/** An example's data, whose links are its reader's URLs and no files. */
const NOTES = ":!examples/plugins/notes-reader/notes";

test("every relative link and anchor in the repository's Markdown resolves", () => {
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "*.md", NOTES];
  const files = execFileSync("git", list, { cwd: ROOT, encoding: "utf8" }).split("\0").slice(0, -1);

  function resolves(from: string, link: string): boolean {
    const [path, anchor] = link.split("#").map(decodeURIComponent);
    const target = path ? join(ROOT, dirname(from), path) : join(ROOT, from);
    if (!existsSync(target)) return false;
    return !anchor || readMarkdown(target).anchors.includes(anchor);
  }

  const broken = files.flatMap((file) =>
    readMarkdown(join(ROOT, file))
      .links.filter((link) => !URL.canParse(link) && !resolves(file, link))
      .map((link) => `${file}: ${link}`),
  );
  expect(files).toEqual(expect.arrayContaining(PAGES));
  expect(broken).toEqual([]);
});
