import { createHash } from "node:crypto";
import { HoldfastError, valueAt } from "@holdfast/registry-core";
import { parseObject } from "../http/body.js";
import type { PullRequestEvent } from "./types.js";

const ACTIONS: readonly unknown[] = ["opened", "reopened", "synchronize", "closed"];
const FORM_START = "payload=";
const FULL_NAME = /^[^\s#]{1,256}$/;

export interface Payload {
  /** The same for both content types. */
  readonly digest: string;
  readonly fields: Omit<PullRequestEvent, "deliveryId" | "receivedAt">;
}

/** `undefined` for an action that previews do not follow. */
export function readPayload(body: Buffer): Payload | undefined {
  const json = jsonIn(body);
  const payload = parseObject(json);
  if (!ACTIONS.includes(payload.action)) return undefined;

  const repo = valueAt(payload, "repository.full_name");
  const updatedAt = valueAt(payload, "pull_request.updated_at");
  const { number } = payload;
  if (typeof repo !== "string" || !FULL_NAME.test(repo)) throw lacks("repository.full_name");
  if (typeof number !== "number" || !Number.isSafeInteger(number) || number < 1) {
    throw lacks("number");
  }
  if (typeof updatedAt !== "string" || Number.isNaN(Date.parse(updatedAt))) {
    throw lacks("pull_request.updated_at");
  }
  // `head.repo.fork` is also true of a fork's own branches, and a deleted fork has no `head.repo`.
  const headRepo = valueAt(payload, "pull_request.head.repo.full_name");
  const fromFork = typeof headRepo !== "string" || headRepo.toLowerCase() !== repo.toLowerCase();
  const action = payload.action as PullRequestEvent["action"];
  return {
    digest: createHash("sha256").update(json).digest("base64url"),
    fields: { action, repo, number, updatedAt: new Date(updatedAt).toISOString(), fromFork },
  };
}

/** Told by the body, which is signed, and not by `Content-Type`, which is not. */
function jsonIn(body: Buffer): Buffer {
  if (body.toString("latin1", 0, FORM_START.length) !== FORM_START) return body;
  return Buffer.from(new URLSearchParams(body.toString()).get("payload") ?? "");
}

function lacks(field: string): HoldfastError {
  return new HoldfastError("INVALID_INPUT", `The payload has no valid ${field}.`, { field });
}
