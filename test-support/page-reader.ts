import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { createHost, readConfigFile } from "@holdfast/host";
import { tempDir, writeFiles } from "./files.js";
import { serve, startNode } from "./holdfast.js";
import { type CodeBlock, readMarkdown } from "./markdown.js";
import { commandLines, commandsIn, terminal } from "./shell.js";

export const ROOT = join(import.meta.dirname, "..");

/** What the docs write for the host's address, and for the reader's folder. */
const DOCS_URL = "http://127.0.0.1:18789";
const DOCS_DIR = "/srv/app";

type Served = Awaited<ReturnType<typeof serve>>;

/** The file that a block is, if its first line is a comment that names one. */
export const fileNameOf = ({ code }: CodeBlock) => /^\/\/ ([\w./-]+\.\w+)\n/.exec(code)?.[1];

export const blocksOf = (page: string) => readMarkdown(resolve(ROOT, page)).blocks;

export interface ReaderOptions {
  /** A host that the page expects to be running. The reader works in its folder. */
  host?: Served;
  files?: Record<string, string | Uint8Array>;
  /** Lines that are not run, by how they begin, each with the reason. */
  notRun?: Record<string, string>;
  /** Text that the reader types differently. */
  typed?: Record<string, string>;
  /** What to do with the blocks of a language that only this page has. */
  special?: Record<string, (block: CodeBlock) => Promise<unknown>>;
}

/** Does what a page's code blocks say, in order, in a throwaway folder. */
export class PageReader {
  readonly dir: string;
  readonly shell: ReturnType<typeof terminal>;
  host: Served | undefined;
  readonly #options: ReaderOptions;
  readonly #unusedExcuses: Set<string>;
  readonly #pluginDirs = new Set<string>();

  constructor(options: ReaderOptions = {}) {
    this.#options = options;
    this.#unusedExcuses = new Set(Object.keys(options.notRun ?? {}));
    this.host = options.host;
    this.dir = options.host?.dir ?? tempDir();
    this.shell = terminal(this.dir);
    writeFiles(this.dir, options.files ?? {});
    symlinkSync(join(ROOT, "node_modules"), join(this.dir, "node_modules"));
  }

  async follow(page: string): Promise<void> {
    const blocks = blocksOf(page);
    while (blocks.length > 0) {
      const block = blocks.shift()!;
      const output = blocks[0]?.info.endsWith(" output") ? blocks.shift() : undefined;
      try {
        const printed = await this.#do(block, output !== undefined);
        if (output) this.#expectOutput(printed, output);
      } catch (error) {
        throw new Error(`${page}:${block.line}: ${(error as Error).message}`, { cause: error });
      }
    }
    const stale = [...this.#unusedExcuses].join(", ");
    assert(stale === "", `${page} no longer has: ${stale}`);
    await this.#expectPluginsLoaded();
  }

  /** Gives what the block printed. */
  async #do(block: CodeBlock, showsOutput: boolean): Promise<unknown> {
    const { info, code } = block;
    const special = this.#options.special?.[info];
    const file = fileNameOf(block);
    if (file) return this.#save(file, code);
    if (special) return special(block);
    if (info === "sh") return this.#runScript(code, showsOutput);
    if (info === "json5") return checkConfig(code);
    if (info === "text diagram") return undefined;
    throw new Error(`Nothing runs this "${info}" block. docs/development.md lists the kinds.`);
  }

  async #save(file: string, code: string): Promise<string | undefined> {
    writeFiles(this.dir, { [file]: code });
    if (!file.endsWith(".mjs")) return void this.#pluginDirs.add(file.split("/")[0]!);
    const { stdout, ...rest } = await startNode(this.dir, [file]).ended;
    assert.deepEqual(rest, { code: 0, stderr: "" });
    return stdout;
  }

  /** A script whose output is shown may fail: the output says how. */
  async #runScript(script: string, mayFail: boolean): Promise<string> {
    let printed = "";
    for (const written of commandLines(script)) {
      const excuse = Object.keys(this.#options.notRun ?? {}).find((it) => written.startsWith(it));
      if (excuse) this.#unusedExcuses.delete(excuse);
      else printed += await this.#runLine(this.#asTyped(written), mayFail);
    }
    return printed;
  }

  #asTyped(written: string): string {
    const changes = Object.entries(this.#options.typed ?? {});
    return changes.reduce((line, [from, to]) => line.replace(from, to), written);
  }

  async #runLine(line: string, mayFail: boolean): Promise<string> {
    const commands = await commandsIn(line);
    const [program, command, ...args] = commands[0] ?? [];
    if (program === "holdfast" && command === "serve") {
      await this.host?.stop();
      const cwd = (await this.shell("pwd")).stdout.trim();
      this.host = await serve(cwd, ...args, "--port", "0");
      return "";
    }

    for (const words of commands) expectNothingOutside(words);
    if (line.includes(DOCS_URL)) assert(this.host, "The page has no host to call.");
    const { url = "", token = "" } = this.host ?? {};
    const { code, stdout, stderr } = await this.shell(`
      HOLDFAST_TOKEN=${token}
      curl() { command curl --silent ${mayFail ? "" : "--fail-with-body"} "$@"; }
      ${line.replaceAll(DOCS_URL, url)}`);
    if (!mayFail) assert(code === 0, `${line} failed:\n${stdout}${stderr}`);
    return stdout;
  }

  #expectOutput(printed: unknown, { info, code }: CodeBlock): void {
    const actual = String(printed).replaceAll(this.dir, DOCS_DIR);
    if (info === "json output") assert.deepEqual(JSON.parse(actual), JSON.parse(code));
    else assert.equal(actual, code);
  }

  async #expectPluginsLoaded(): Promise<void> {
    for (const id of this.#pluginDirs) {
      assert(this.host, `The page never serves its plugin "${id}".`);
      const { plugins } = await this.host.call("plugins.list");
      const { status, diagnostics } = plugins.find((it: { id: string }) => it.id === id) ?? {};
      assert.deepEqual({ id, status, diagnostics }, { id, status: "active", diagnostics: [] });
    }
  }
}

/** So that a new example cannot install something, or reach another machine, unnoticed. */
function expectNothingOutside(words: string[]): void {
  const line = words.join(" ");
  // A URL that an earlier line put in a variable is read here as its query alone.
  const isOwnUrl = (word: string) => word.startsWith(DOCS_URL) || word.startsWith("?");
  const isLocal =
    /^((holdfast|curl|jq|sqlite3) |npm test$|npm run check$)/.test(line) &&
    !/plugins install (?!\.\/)/.test(line) &&
    !line.replaceAll(DOCS_URL, "").includes("://") &&
    (words[0] !== "curl" || words.some(isOwnUrl));
  assert(isLocal, `"${line}" may need something outside. List it under notRun, with the reason.`);
}

async function checkConfig(text: string): Promise<void> {
  const dir = tempDir({ "config.json5": text });
  const names = [...text.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => name!);
  const variables = Object.fromEntries(names.map((name) => [name, `the-value-of-${name}`]));
  const config = await readConfigFile(join(dir, "config.json5"));
  // In memory, so that the database and the bucket of an example are never called.
  const options = { dataDir: join(dir, "data"), config, variables, storeInMemory: true };
  const host = await createHost(options);
  await host.close();
  assert.deepEqual(host.configWarnings, []);
}
