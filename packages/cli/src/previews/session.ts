import { stripVTControlCharacters } from "node:util";
import type { PreviewsService } from "@holdfast/previews";
import { createLog } from "../log.js";
import { withProgress } from "../output.js";
import { withPrivateHost } from "../private-host.js";
import { runningHosts } from "../running-host.js";
import { type CommonOptions, settingsOf } from "../settings.js";

export interface WorkspaceOptions extends CommonOptions {
  workspace?: string | undefined;
}

type Work<T> = (previews: PreviewsService) => Promise<T>;

/** Runs `work` on a private host without plugins. The store keeps it in step with a serving one. */
export function withPreviewsUnswept<T>(options: CommonOptions, work: Work<T>): Promise<T> {
  const settings = { ...settingsOf(options), log: createLog({}) };
  return withPrivateHost(settings, ({ previews }) => work(previews));
}

/** Sweeps first, unless a running host does that. */
export function withPreviews<T>(options: CommonOptions, work: Work<T>): Promise<T> {
  return withPreviewsUnswept(options, async (previews) => {
    if (!(await isServed(options))) {
      const { reaped } = await withProgress("Removing expired previews", previews.sweep());
      for (const { key } of reaped) note(`The preview of ${key} has expired.`);
    }
    return work(previews);
  });
}

export async function isServed(options: CommonOptions): Promise<boolean> {
  return (await runningHosts(settingsOf(options).dataDir)).length > 0;
}

/** On stderr, so that stdout holds only the result. */
export function note(text: string): void {
  process.stderr.write(`${stripVTControlCharacters(text)}\n`);
}
