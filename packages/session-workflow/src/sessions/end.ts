import type { Caller } from "@holdfast/registry-core";
import type { Environment } from "../environment.js";
import { logFailure, unknownSession } from "../errors.js";
import { requireKey } from "../keys.js";
import { clearInjections } from "../plugins/injections.js";
import type { SessionCommit } from "../ports.js";
import { abortRuns, runIdsOf } from "../runs/abort.js";
import { readRun, writeEnd } from "../runs/ending.js";
import type { Schedule } from "../schedule/index.js";
import type { SessionReset, SessionRow, SessionTarget } from "../session-types.js";
import type { SessionRecord } from "../storage/records.js";
import { discardRevision, purge } from "../storage/trash.js";
import { cleanUpSession } from "./cleanup.js";
import { beginSession, checkExpectedId } from "./edit.js";
import { readRow, touch } from "./rows.js";

type Ending = "new" | "reset" | "deleted";
type DeleteEdit = (key: string, commit: SessionCommit) => Promise<void>;

/** Resets and deletes sessions. */
export class SessionEnder {
  /** What other contracts add to a deletion's commit. */
  readonly deleteEdits: DeleteEdit[] = [];
  readonly #env: Environment;
  readonly #schedule: Schedule;

  constructor(env: Environment, schedule: Schedule) {
    this.#env = env;
    this.#schedule = schedule;
  }

  async reset(request: SessionReset, caller?: Caller): Promise<SessionRow> {
    const key = requireKey(request.key, request.agentId);
    const ended = await this.#end(key, request, request.reason ?? "reset", caller);
    if (!ended?.next) throw unknownSession(key);
    return readRow(this.#env, key, ended.next);
  }

  async delete(target: SessionTarget, caller?: Caller): Promise<boolean> {
    const key = requireKey(target.key, target.agentId);
    const ended = await this.#end(key, target, "deleted", caller);
    // Jobs may name a session that does not exist yet, or have been added during the deletion.
    await this.#schedule.forgetSession(key, "delete", caller);
    return ended !== undefined;
  }

  /** The erasure comes last, so it also takes what cleanups and due turns wrote meanwhile. */
  #end(
    key: string,
    target: SessionTarget,
    ending: Ending,
    caller: Caller | undefined,
  ): Promise<{ next: SessionRecord | undefined } | undefined> {
    const env = this.#env;
    const reason = ending === "deleted" ? "delete" : "reset";
    return env.gates.run(key, async () => {
      const session = await env.sessions.get(key);
      if (!session) return undefined;
      checkExpectedId(session, target);

      await abortRuns(env, key);
      await cleanUpSession(env.registry, { reason, sessionKey: key }, caller);
      await this.#schedule.forgetSession(key, reason, caller);
      const erased = await erase(env, key, ending, this.deleteEdits);
      if (!erased) return undefined;
      const what = `Removing the old contents of session "${key}"`;
      await purge(env, erased.revision).catch(logFailure(env.registry, what));
      return erased;
    });
  }
}

function erase(
  env: Environment,
  key: string,
  ending: Ending,
  deleteEdits: readonly DeleteEdit[],
): Promise<{ revision: string; next: SessionRecord | undefined } | undefined> {
  return env.sessions.changeOnce(key, async (draft) => {
    const { session } = draft;
    if (!session) return undefined;
    for (const runId of runIdsOf(session)) {
      await writeEnd(env, draft, await readRun(env, runId), { status: "aborted" });
    }
    await clearInjections(env, draft, session);
    if (ending === "deleted") for (const edit of deleteEdits) await edit(key, draft);
    discardRevision(env, draft, session.revision);
    draft.afterCommit(() => void env.hooks.ended(key, session, ending));

    draft.session = ending === "deleted" ? undefined : beginSession(env, draft, session);
    touch(env, draft, ending === "deleted" ? "delete" : "reset");
    return { revision: session.revision, next: draft.session };
  });
}
