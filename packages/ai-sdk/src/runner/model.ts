import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { HoldfastError } from "@holdfast/registry-core";
import type { LanguageModel } from "ai";
import { askedToWait, notAnApi } from "./errors.js";
import type { Provider, Settings } from "./settings.js";

// The SDK honours a shorter Retry-After, but would answer a longer one by retrying early.
const LONGEST_WAIT_SECONDS = 60;

export function modelOf(
  { provider, modelId }: Pick<Settings, "provider" | "modelId">,
  send: typeof fetch = fetch,
): LanguageModel {
  return createOpenAICompatible({
    name: provider.id,
    baseURL: provider.baseUrl,
    queryParams: provider.query,
    headers: provider.headers,
    includeUsage: true,
    async fetch(url, init) {
      // Only what the config names is called, so a redirect is not followed.
      const response = await send(url, { ...init, redirect: "manual" });
      const refusal = refusalOf(provider, response);
      if (!refusal) return response;
      await response.body?.cancel();
      throw refusal;
    },
  }).chatModel(modelId);
}

function refusalOf(
  provider: Provider,
  { ok, status, headers }: Response,
): HoldfastError | undefined {
  if (status >= 300 && status < 400) return notAnApi(provider, `a redirect (${status})`);
  if (ok) {
    const isPage = /^text\/html/i.test(headers.get("content-type") ?? "");
    return isPage ? notAnApi(provider, "an HTML page") : undefined;
  }
  const seconds = secondsOf(headers.get("retry-after") ?? "");
  const mayPass = status === 429 || status >= 500;
  return mayPass && seconds >= LONGEST_WAIT_SECONDS
    ? askedToWait(provider, status, seconds)
    : undefined;
}

function secondsOf(retryAfter: string): number {
  const seconds = Number(retryAfter);
  return Math.ceil(Number.isNaN(seconds) ? (Date.parse(retryAfter) - Date.now()) / 1000 : seconds);
}
