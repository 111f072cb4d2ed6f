import { messageOf } from "@holdfast/registry-core";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";
import type { Environment } from "../environment.js";
import { canonicalKey, requireKey } from "../keys.js";
import type { TurnEnd, Turns } from "../schedule/turns.js";
import { queueRun } from "./queue.js";
import type { Waiters } from "./waiters.js";

export function turnsOf(env: Environment, waiters: Waiters): Turns {
  return {
    canonicalKey,
    async exists(sessionKey) {
      const key = canonicalKey(sessionKey);
      return key !== undefined && (await env.sessions.get(key)) !== undefined;
    },
    async enqueue({ runId, sessionKey, message, trigger, jobId, deliveryMode }) {
      await queueRun(env, {
        runId,
        sessionKey: requireKey(sessionKey, undefined),
        announce: deliveryMode === "announce",
        input: { message, images: [], trigger, jobId, senderIsOwner: false },
      });
      const ended = new Promise<TurnEnd>((resolve, reject) => {
        waiters.wait(runId).then(
          ({ status, error }) => status !== "timeout" && resolve({ status, error }),
          (error) =>
            isStoreOutage(error)
              ? reject(error)
              : resolve({ status: "error", error: messageOf(error) }),
        );
      });
      return { ended };
    },
  };
}
