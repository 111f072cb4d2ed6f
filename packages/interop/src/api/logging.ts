import { format } from "node:util";
import type { Logger } from "@holdfast/registry-core";

export type ChildLogger = Record<keyof Logger, (message: string, ...details: unknown[]) => void>;

/** Writes to the plugin's own log, each line marked with the bindings' values. */
export function childLogger(logger: Logger, bindings: Record<string, unknown> = {}): ChildLogger {
  const marks = Object.values(bindings).map((value) => format("[%s]", value));
  const at =
    (level: keyof Logger) =>
    (...parts: unknown[]): void =>
      logger[level]([...marks, ...parts.map((part) => format("%s", part))].join(" "));
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}
