import { type Diagnostic, formatDiagnostic, HoldfastError } from "@holdfast/registry-core";
import type { LeakKind } from "./leaks/index.js";

/** Plugins that did not load, or loaded with faults. */
export class TestLoadError extends HoldfastError {
  override readonly name: string = "TestLoadError";
  readonly diagnostics: readonly Diagnostic[];

  constructor(code: string, heading: string, diagnostics: Diagnostic[], cause?: unknown) {
    const lines = diagnostics.map(
      (it) => `[${it.pluginId ?? "host"}] ${it.level} ${it.code}: ${formatDiagnostic(it)}`,
    );
    super(code, listed(heading, lines), { cause });
    this.diagnostics = diagnostics;
  }
}

export interface Leftover {
  kind: LeakKind | "hold" | "disposer" | "approval" | "script";
  message: string;
  pluginId?: string | undefined;
  /** The `file:line:column` that made it, if it is a resource. */
  place?: string | undefined;
}

/** All that a test host found when it closed. */
export class LeakError extends HoldfastError {
  override readonly name: string = "LeakError";
  readonly leftovers: readonly Leftover[];

  constructor(leftovers: readonly Leftover[]) {
    const lines = leftovers.map(({ pluginId, message }) =>
      pluginId ? `[${pluginId}] ${message}` : message,
    );
    super("LEAK", listed("The test host did not close cleanly:", lines));
    this.leftovers = leftovers;
  }
}

function listed(heading: string, lines: readonly string[]): string {
  return [heading, ...lines.map((line) => `  - ${line}`)].join("\n");
}
