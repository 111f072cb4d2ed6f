import type { Contract, HostConfig, RegistryOptions } from "@holdfast/registry-core";
import type { Variables } from "./variables.js";

export interface HostOptions extends Pick<
  RegistryOptions,
  "log" | "clock" | "limits" | "mode" | "startServices" | "ownership"
> {
  /** Holds the store, files and the generated token and key. It is created if need be. */
  dataDir: string;
  /** A JSON5 file. Relative paths in it resolve against its folder. */
  configFile?: string | undefined;
  /** The config itself, for a host without a `configFile`. */
  config?: HostConfig | undefined;
  /**
   * Such as `process.env`: what `${NAME}` in the config stands for, and what `ssh`, `docker` and
   * `pg_dump` get. `HOLDFAST_SECRET_KEY` is the deployment key, which none of them sees.
   */
  variables?: Variables | undefined;
  /** Plugin locations besides the config's `plugins.load.paths`. */
  pluginPaths?: readonly string[] | undefined;
  /** Takes the place of the plugins that come with the host; `[]` leaves them all out. */
  bundledPaths?: readonly string[] | undefined;
  /** Keeps the built code of bundled plugins between starts. Whoever can write it can run code. */
  cacheDir?: string | undefined;
  /** Takes the place of `gateway.auth.token`. */
  token?: string | undefined;
  /** Takes the place of `gateway.shutdownDelayMs`. */
  shutdownDelayMs?: number | undefined;
  /** Contracts besides the host's own. */
  contracts?: readonly Contract[] | undefined;
  /** The paths of the command line's own commands, which plugins may not take. */
  reservedCommands?: readonly string[] | undefined;
  /** For `mount`: your server's own paths, which no plugin route may take. */
  reservedPaths?: readonly string[] | undefined;
  /** For `mount`: where WebSocket clients connect, if `/` is your own. */
  socketPath?: string | undefined;
  /** Keeps the store in memory, whatever `store.url` says. Files still go to `dataDir`. */
  storeInMemory?: boolean | undefined;
  /** Sends the requests to models, in place of the global `fetch`. */
  modelFetch?: typeof fetch | undefined;
  /** Reported to clients in the hello. */
  version?: string | undefined;
}

/** A private host, made for one command, starts nothing and migrates nothing. */
export function canServe({ mode = "full", startServices = true }: HostOptions): boolean {
  return mode === "full" && startServices;
}
