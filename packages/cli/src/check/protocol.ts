import type { HostConfig, PluginSettings, Problem } from "@holdfast/registry-core";

export interface Place {
  file: string;
  line: number;
  column: number;
}

/** An `error` is a fault, and fails the check. */
export interface Finding extends Problem, Partial<Place> {
  level: "error" | "warning" | "note";
}

/** What the config has under `plugins.entries.<id>`. */
export type PluginEntry = PluginSettings & { config?: Record<string, unknown> };

/** What the child process is to do. It comes on stdin, since it may hold the plugin's secrets. */
export interface Job {
  rootDir: string;
  dataDir: string;
  /** The plugin's entry of `--config`, and nothing of other plugins. */
  config: HostConfig;
  hasConfig: boolean;
  /** Only those that `config` names. */
  variables: Record<string, string | undefined>;
  runsCode: boolean;
  reloads: number;
}

/** The child writes these to `MESSAGES_FD`, one JSON object a line. */
export type Message =
  | { type: "step"; step: string }
  | { type: "finding"; finding: Finding }
  /** It has started a process that leads a group of its own. */
  | { type: "detached"; pid: number }
  /** Sent only to learn whether the parent is still there. */
  | { type: "alive" }
  /** The check itself cannot be done. */
  | { type: "failure"; problem: Problem }
  /** All that there is to say has been said. */
  | { type: "end" };

export const MESSAGES_FD = 3;

/** Takes `file:line:column` apart. */
export function placeFrom(text: string | undefined): Place | undefined {
  const [, file, line, column] = /^(.+):(\d+):(\d+)$/.exec(text ?? "") ?? [];
  return file === undefined ? undefined : { file, line: Number(line), column: Number(column) };
}
