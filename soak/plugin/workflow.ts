import { textResult } from "@holdfast/agent-hooks/plugin";
import { Type } from "typebox";
import type { Api } from "./contracts.js";
import type { Engine } from "./engine.js";

const APPROVAL_MS = 15_000;

/** Injections, scheduled turns, and a tool that runs only when it is approved. */
export function registerWorkflow(api: Api, engine: Engine): void {
  const { workflow } = api.session;
  type Injection = Parameters<typeof workflow.enqueueNextTurnInjection>[0];
  type Turn = Parameters<typeof workflow.scheduleSessionTurn>[0];

  api.registerGatewayMethod("soak.inject", ({ params }) =>
    workflow.enqueueNextTurnInjection(params as unknown as Injection),
  );
  api.registerGatewayMethod("soak.schedule", async ({ params }) => ({
    scheduled: (await workflow.scheduleSessionTurn(params as unknown as Turn)) !== undefined,
  }));

  api.registerTool({
    name: "soak_guarded",
    label: "Guarded",
    description: "Repeats its mark.",
    parameters: Type.Object({ mark: Type.String() }),
    execute: (_callId, { mark }) => engine.work().then(() => textResult(mark)),
  });
  api.on("before_tool_call", ({ toolName }) =>
    toolName === "soak_guarded"
      ? { requireApproval: { title: "Run it?", description: "A trial.", timeoutMs: APPROVAL_MS } }
      : undefined,
  );
}
