import type { IncomingMessage, ServerResponse } from "node:http";
import { HoldfastError, type HostRoute, type Registry } from "@holdfast/registry-core";
import { MIB } from "../http/body.js";
import { requireMethod, sendFailure, sendJson } from "../http/replies.js";
import type { PreviewsService } from "../types/service.js";
import { BodyPool } from "./body-pool.js";
import { acceptEvent } from "./inbox.js";
import { readPayload } from "./payload.js";
import { readSignedBody } from "./signed-body.js";
import type { EventOutcome } from "./types.js";

/** Room for one body of the largest size, or a thousand of the usual. */
const POOL_BYTES = 32 * MIB;
const DELIVERY_ID = /^[!-~]{1,128}$/;

/** GitHub shows each answer in its list of deliveries, so each says what became of the event. */
export function webhookHandler(registry: Registry, service: PreviewsService): HostRoute["handler"] {
  const pool = new BodyPool(POOL_BYTES);

  async function signedBodyOf(req: IncomingMessage, secret: string | undefined): Promise<Buffer> {
    const held = pool.hold();
    try {
      await readSignedBody(req, secret, (chunk) => held.add(chunk));
      const body = held.bytes();
      if (body) return body;
      throw new HoldfastError("BUSY", "Too many large bodies are arriving at once.", {
        retryable: true,
        remedy: "Redeliver this one.",
      });
    } finally {
      held.release();
    }
  }

  async function serve(req: IncomingMessage, res: ServerResponse): Promise<void> {
    requireMethod(res, "POST");
    const settings = service.settings();
    const { secret } = settings.github;
    const kind = req.headers["x-github-event"];
    if (kind !== "pull_request") {
      await readSignedBody(req, secret, () => {});
      const message = kind === "ping" ? "The secret is right." : "Only pull requests are followed.";
      return sendOutcome(res, 200, { state: "ignored", message });
    }

    const payload = readPayload(await signedBodyOf(req, secret));
    if (!payload) {
      return sendOutcome(res, 200, {
        state: "ignored",
        message: "This action changes no preview.",
      });
    }
    sendOutcome(res, 202, await acceptEvent(registry, settings, deliveryIdOf(req), payload));
  }

  return (req, res) => serve(req, res).catch((error: unknown) => sendFailure(registry, res, error));
}

function sendOutcome(res: ServerResponse, status: number, outcome: EventOutcome): void {
  sendJson(res, status, { ok: true, ...outcome });
}

/** Without one, an event is known by its body alone. */
function deliveryIdOf({ headers }: IncomingMessage): string {
  const id = String(headers["x-github-delivery"] ?? "");
  return DELIVERY_ID.test(id) ? id : "";
}
