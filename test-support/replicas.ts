import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { onTestFinished, type TestContext } from "vitest";
import { createHost, type HostOptions } from "../packages/host/src/index.js";
import { tempDir, writeFiles } from "./files.js";
import { BIN, serveWith, startNode } from "./holdfast.js";
import { type Postgres, startPostgres } from "./postgres.js";

/** The same as that of `serve` in holdfast.ts. */
export const TOKEN = "test-token-0123456789";
export const SECRET_KEY = "5a".repeat(32);

type Config = { store?: object; plugins?: object; [key: string]: unknown };

export interface DeploymentOptions {
  /** Beside the config. The plugins in `plugins/` are loaded: see `pluginFiles`. */
  files?: Record<string, string | Uint8Array>;
  config?: Config;
  /** A server that outlives the test, which saves a second. By default the test has its own. */
  postgres?: Postgres;
}

/** An empty database and a config that names it. All that it starts ends with the test. */
export async function startDeployment(
  context: Pick<TestContext, "skip">,
  options: DeploymentOptions = {},
) {
  const postgres = options.postgres ?? (await startPostgres(context));
  if (!options.postgres) onTestFinished(() => postgres.stop());
  const url = await postgres.createDatabase();
  const dir = tempDir({ "plugins/.keep": "", ...options.files });
  const configFile = join(dir, "holdfast.config.json5");
  const variables = { HOLDFAST_SECRET_KEY: SECRET_KEY };
  const newDataDir = () => join(dir, `data-${randomUUID().slice(0, 8)}`);

  function writeConfig({ store, plugins, ...others }: Config = {}) {
    const config = {
      ...others,
      store: { url, ...store },
      plugins: { load: { paths: ["plugins"] }, ...plugins },
    };
    writeFiles(dir, { "holdfast.config.json5": JSON.stringify(config) });
  }
  writeConfig(options.config);

  /** A serving replica in this process, with its own data directory and no bundled plugins. */
  async function host(overrides: Partial<HostOptions> = {}) {
    const logs: string[] = [];
    const dataDir = overrides.dataDir ?? newDataDir();
    const created = await createHost({
      dataDir,
      configFile,
      token: TOKEN,
      variables,
      bundledPaths: [],
      log: (level, message) => void logs.push(`${level}: ${message}`),
      ...overrides,
    });
    onTestFinished(async () => {
      await created.close();
    });
    const address = await created.serve({ port: 0 }).catch(async (error) => {
      await created.close();
      throw error;
    });
    const call = (method: string, params = {}) => created.gateway.call(method, params);
    const post = (method: string, params = {}) =>
      fetch(`${address.url}/rpc/${method}`, {
        method: "POST",
        headers: { authorization: `Bearer ${created.token}`, "content-type": "application/json" },
        body: JSON.stringify(params),
      });
    return Object.assign(created, { ...address, dataDir, logs, call, post });
  }

  return {
    postgres,
    /** The database's. */
    url,
    dir,
    configFile,
    writeConfig,
    host,
    hosts: (count: number, overrides: Partial<HostOptions> = {}) =>
      Promise.all(Array.from({ length: count }, () => host(overrides))),
    /** A replica that is a `holdfast serve` process. It needs the build. */
    serve: (env: Record<string, string> = {}, dataDir = newDataDir()) =>
      serveWith({ ...variables, ...env }, dir, "--data", dataDir),
    /** Runs a `holdfast` command with the deployment's config, token and key. */
    run: (args: string[], env: Record<string, string> = {}) =>
      startNode(dir, [BIN, ...args], { ...variables, HOLDFAST_TOKEN: TOKEN, ...env }).ended,
  };
}

export type Deployment = Awaited<ReturnType<typeof startDeployment>>;
export type Replica = Awaited<ReturnType<Deployment["host"]>>;
