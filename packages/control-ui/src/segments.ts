/** The first segments of the dashboard's own addresses. */
export const NATIVE_SEGMENTS = [
  "chat",
  "dashboard",
  "schedule",
  "media",
  "files",
  "sandboxes",
  "previews",
  "instances",
  "plugins",
  "plugin",
] as const;

export type NativeSegment = (typeof NATIVE_SEGMENTS)[number];

/** Tabs could have these slugs before the pages came, so a tab keeps one and the page makes way. */
export const YIELDING_SEGMENTS: readonly string[] = [
  "files",
  "sandboxes",
  "previews",
  "instances",
] satisfies NativeSegment[];
