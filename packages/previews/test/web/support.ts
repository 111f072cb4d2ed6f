import { createHmac, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect } from "vitest";
import { eventually } from "../../../../test-support/holdfast.js";

export const API = "/api/v1/acp/previews";
export const SECRET = "webhook-secret-0123456789";
export const REPO = "Codertocat/Hello-World";

const examplesFile = createRequire(import.meta.url).resolve("@octokit/webhooks-examples");
export const EXAMPLES = JSON.parse(readFileSync(examplesFile, "utf8"));

export const examplesOf = (event) => EXAMPLES.find(({ name }) => name === event).examples;

/** GitHub's example of an action, for another pull request and at another second. */
export function payloadOf(action, number = 2, second = 0, change = (_payload) => {}) {
  const payload = structuredClone(examplesOf("pull_request").find((it) => it.action === action));
  payload.number = payload.pull_request.number = number;
  payload.pull_request.updated_at = `2019-05-15T16:00:${String(second).padStart(2, "0")}Z`;
  change(payload);
  return payload;
}

export const sign = (body, secret = SECRET) =>
  `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;

export async function deliver(url, payload, headers = {}) {
  const body = typeof payload === "string" ? payload : JSON.stringify(payload);
  const response = await fetch(`${url}${API}/github`, {
    method: "POST",
    body,
    headers: {
      "content-type": "application/json",
      "x-github-event": "pull_request",
      "x-github-delivery": randomUUID(),
      "x-hub-signature-256": sign(body),
      ...headers,
    },
  });
  return { status: response.status, ...(await response.json()) };
}

/** The events, once none is waiting. */
export function settled(api, count?) {
  return eventually(async () => {
    const { events } = (await api("events")).body;
    expect(events.filter(({ state }) => state === "queued")).toEqual([]);
    if (count !== undefined) expect(events).toHaveLength(count);
    return events;
  });
}

export async function liveNumbers(api) {
  const { previews } = (await api("list")).body;
  const live = previews.filter(({ state }) => state === "live");
  return live.map(({ number }) => number).sort((a, b) => a - b);
}

export function githubConfig(repo = {}, secret = SECRET) {
  return { secret, repos: { [REPO]: { sourceYardId: "shop", redact: ["email"], ...repo } } };
}
