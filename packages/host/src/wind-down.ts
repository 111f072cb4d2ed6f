import type { MediaGenerationService } from "@holdfast/media-generation";
import { type Clock, deferred } from "@holdfast/registry-core";
import type { SessionWorkflow } from "@holdfast/session-workflow";

const DEFAULT_PATIENCE_MS = 10_000;

/**
 * Gives a replica's runs and media tasks time to end, and leaves queued runs to the others.
 * It comes before the registry closes, since a closing one refuses a run its next tool call.
 */
export async function windDown(
  { sessions, media, clock }: Working,
  patienceMs: number = DEFAULT_PATIENCE_MS,
): Promise<void> {
  const timeUp = deferred();
  const cancel = clock.after(patienceMs, timeUp.resolve);
  // In this order, since a run may start a task.
  await Promise.race([sessions.windDown().then(() => media.tasksEnded()), timeUp.promise]);
  cancel();
}

interface Working {
  sessions: SessionWorkflow;
  media: MediaGenerationService;
  clock: Clock;
}
