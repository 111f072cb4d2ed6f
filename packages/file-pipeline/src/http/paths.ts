import type { IncomingMessage } from "node:http";

export const API_PATH = "/api/files";

export interface Target {
  /** Still percent-encoded. */
  path: string;
  query: URLSearchParams;
}

export function targetOf({ url = "" }: IncomingMessage): Target {
  const mark = url.indexOf("?");
  if (mark < 0) return { path: url, query: new URLSearchParams() };
  return { path: url.slice(0, mark), query: new URLSearchParams(url.slice(mark + 1)) };
}
