import { createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { HoldfastError } from "@holdfast/registry-core";
import { MIB, readBody, refuseIfDeclaredOver } from "../http/body.js";

const MAX_BODY_BYTES = 25 * MIB;
const SIGNATURE = /^sha256=([0-9a-f]{64})$/;

/** Reads a body to its end, and rejects unless it is signed. Trust no piece before that. */
export async function readSignedBody(
  req: IncomingMessage,
  secret: string | undefined,
  take: (chunk: Buffer) => void,
): Promise<void> {
  refuseIfDeclaredOver(req, MAX_BODY_BYTES);
  const claimed = SIGNATURE.exec(String(req.headers["x-hub-signature-256"]))?.[1];
  if (!secret || claimed === undefined) throw mismatch();

  const hmac = createHmac("sha256", secret);
  await readBody(req, MAX_BODY_BYTES, (chunk) => {
    hmac.update(chunk);
    take(chunk);
  });
  if (!timingSafeEqual(hmac.digest(), Buffer.from(claimed, "hex"))) throw mismatch();
}

function mismatch(): HoldfastError {
  return new HoldfastError("SIGNATURE_MISMATCH", "X-Hub-Signature-256 is missing or wrong.", {
    remedy: "Give the webhook the same secret as previews.github.secret in the host's config.",
  });
}
