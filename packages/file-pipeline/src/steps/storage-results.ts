import { isPlainObject } from "@holdfast/registry-core";
import type { InstanceCall } from "../instances-port.js";
import { discard, isStream } from "../io/streams.js";
import type { ListedFile, Locator, ReadResult } from "../types/plugins.js";
import { mistake } from "./errors.js";
import { membersOf, snapshotJson } from "./results.js";

const MAX_LOCATOR_BYTES = 64 * 1024;

export interface Listing {
  items: (ListedFile & { locator: Locator })[];
  nextCursor: string | null;
}

export function checkedLocator(call: InstanceCall, value: unknown): Locator {
  const locator = snapshotJson(value ?? null);
  if (locator !== null && typeof locator !== "string" && !isPlainObject(locator)) {
    throw mistake(call, "PLUGIN_RESULT", "returned a locator that is no string or JSON object");
  }
  if (Buffer.byteLength(JSON.stringify(locator)) > MAX_LOCATOR_BYTES) {
    throw mistake(call, "PLUGIN_RESULT", `returned a locator of over ${MAX_LOCATOR_BYTES} bytes`);
  }
  call.assertNoSecret(locator, "locator");
  return locator;
}

export function checkedRead(call: InstanceCall, result: unknown, mode: string): ReadResult {
  const { type, stream, url, expiresAt, ...claims } = membersOf(result);
  if (type === "stream" && isStream(stream) && !stream.locked) {
    return { type, stream, ...usableClaims(claims) };
  }
  if (isStream(stream)) discard(stream);
  if (type !== "redirect") {
    throw mistake(
      call,
      "PLUGIN_RESULT",
      "must answer read() with an unlocked stream or a redirect",
    );
  }
  if (mode === "stream") throw mistake(call, "PLUGIN_RESULT", 'redirected in the mode "stream"');
  const target = typeof url === "string" ? URL.parse(url) : null;
  if (!target || !["http:", "https:"].includes(target.protocol)) {
    throw mistake(call, "PLUGIN_RESULT", "redirected to something that is no http or https URL");
  }
  return { type, url: target.href, ...(typeof expiresAt === "number" && { expiresAt }) };
}

export function checkedListing(call: InstanceCall, result: unknown, limit: number): Listing {
  const { items, nextCursor } = membersOf(result);
  if (!Array.isArray(items) || (nextCursor !== null && typeof nextCursor !== "string")) {
    throw mistake(call, "PLUGIN_RESULT", "must answer listFiles() with items and nextCursor");
  }
  if (items.length > limit) throw mistake(call, "PLUGIN_RESULT", `listed more than ${limit} files`);
  const checkedItem = (item: unknown): Listing["items"][number] => {
    const { storageKey, locator, ...claims } = membersOf(item);
    if (typeof storageKey !== "string") {
      throw mistake(call, "PLUGIN_RESULT", "listed a file without a storageKey");
    }
    return { storageKey, locator: checkedLocator(call, locator), ...usableClaims(claims) };
  };
  return { items: items.map(checkedItem), nextCursor };
}

/** Both are hints, often copied from a response's headers, so a bad one is dropped. */
function usableClaims({
  mimeType,
  byteSize,
}: Record<string, unknown>): Pick<ListedFile, "mimeType" | "byteSize"> {
  const isSize = typeof byteSize === "number" && Number.isSafeInteger(byteSize) && byteSize >= 0;
  return { ...(typeof mimeType === "string" && { mimeType }), ...(isSize && { byteSize }) };
}
