import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { withJobs } from "../support.js";
import { HOUR, MAIN, MINUTE, START, startHost, turn } from "./host.js";

// Records as the first release wrote them. Never regenerate the file: add another beside it.
const FIXTURE = JSON.parse(
  readFileSync(new URL("fixtures/format-1.json", import.meta.url), "utf8"),
);

test.each([
  ["without", undefined],
  ["with", withJobs],
])(
  "WF-56 stored jobs, a claimed run and the history carry on %s the jobs port",
  async (_, portsOn) => {
    const config = {
      agents: { defaults: { heartbeat: { every: "1h", prompt: "Anything new?" } } },
    };
    const host = await startHost({
      config,
      portsOn,
      now: START + HOUR + 2 * MINUTE,
      started: false,
    });
    const writes = Object.entries(FIXTURE).map(([key, value]) => ({ type: "put", key, value }));
    await host.store.commit([], writes as never);
    expect(await host.runs()).toMatchObject([{ status: "ok", dueAtMs: START + MINUTE }]);

    const api = await host.load();
    const disk = { cron: "1 * * * *", tz: "Europe/Paris", tag: "watch", name: "disk" };
    await api.scheduleSessionTurn(turn({ ...disk, message: "Check the disk." }));
    expect(await host.jobs()).toHaveLength(3);
    await host.schedule.start();
    await host.clock.advance(0);
    expect(host.turns.messages()).toEqual(["Remind me.", "Anything new?", "Check the disk."]);
    expect(await host.runs()).toHaveLength(4);

    const outcome = await api.unscheduleSessionTurnsByTag({ sessionKey: MAIN, tag: "watch" });
    expect(outcome).toEqual({ removed: 1, failed: 0 });
    expect(await host.jobs()).toMatchObject([{ id: "heartbeat" }]);

    const [{ state }] = await host.jobs();
    await host.stepTo(state.nextRunAtMs - 12_000);
    await host.clock.advance(8000);
    expect((await host.runs())[0]).toMatchObject({ runAtMs: state.nextRunAtMs, late: false });
  },
);
