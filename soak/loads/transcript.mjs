/** A session's whole transcript, and whether it has runs that are still to end. */
export async function readTranscript(client, sessionKey) {
  const messages = [];
  let page;
  let busy = false;
  do {
    page = await client.insist("chat.history", { sessionKey, cursor: page?.nextCursor });
    messages.push(...page.messages);
    busy ||= page.activeRunId !== undefined || page.queuedRunIds.length > 0;
  } while (page.hasMore);
  return { messages, busy, prompts: messages.filter(({ role }) => role === "user") };
}

export function textOf({ content }) {
  return typeof content === "string" ? content : content.map(({ text }) => text).join("");
}

/** Names each item that was found twice, and each acknowledged one that was not found. */
export function* exactlyOnce(kind, acknowledged, found) {
  const seen = new Set();
  for (const item of found) {
    if (seen.has(item)) yield `The ${kind} "${item}" was doubled.`;
    seen.add(item);
  }
  for (const item of acknowledged) {
    if (!seen.has(item)) yield `The ${kind} "${item}" was lost.`;
  }
}
