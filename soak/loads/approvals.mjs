import { setTimeout as sleep } from "node:timers/promises";

/** A tool call waits on one replica, and is approved or denied on another. */
export function approvals({ client, random, report }) {
  let last = 0;
  let approved = 0;

  async function decide(mark, decision, caller, isOver) {
    while (!isOver()) {
      await sleep(100);
      const at = client.pick(caller);
      const { payload = [] } = await client.call("plugin.approval.list", {}, { at });
      const { id } = payload.find(({ request }) => request.params.mark === mark) ?? {};
      if (!id) continue;
      const options = { at, expects: () => Boolean(caller.ending) || isOver() };
      if ((await client.call("plugin.approval.resolve", { id, decision }, options)).ok) return true;
    }
    return false;
  }

  return {
    pauseMs: 700,
    async step() {
      const mark = `approval-${++last}`;
      const decision = random.pick(["allow-once", "deny"]);
      const at = client.pick();
      let over = false;
      const invoking = client
        .invoke(
          { name: "soak_guarded", args: { mark }, confirm: true },
          { at, expects: () => true },
        )
        .finally(() => (over = true));
      const decided = await decide(mark, decision, at, () => over);
      const { ok, error } = await invoking;
      if (ok && decision === "deny") report.finding("A tool ran although it was denied.");
      if (ok) approved++;
      else if (decided && decision !== "deny" && !at.ending) {
        report.finding(`An approved tool did not run: ${error.message}`);
      }
    },
    async *check() {
      if (approved === 0) yield "No approval crossed replicas.";
      const waiting = await client.insist("plugin.approval.list");
      if (waiting.length > 0) yield `${waiting.length} approvals are still listed.`;
    },
  };
}
