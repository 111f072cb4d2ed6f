export type LeakKind = "timer" | "listener" | "socket" | "server" | "watcher" | "child" | "worker";

/** Something that a plugin made and had not ended when it was disposed. */
export interface Leak {
  readonly kind: LeakKind;
  /** Such as `an interval of 1000 ms`. */
  readonly what: string;
  /** The `file:line:column` of the plugin's source that made it. */
  readonly place: string;
  /** How many that line left. */
  readonly count: number;
  /** Known for a plugin that was passed to `watch`. */
  readonly pluginId: string | undefined;
  readonly remedy: string;
}

const ENDINGS: Record<LeakKind, string> = {
  timer: "Clear it",
  listener: "Remove it",
  socket: "Close it",
  server: "Close it",
  watcher: "Close it",
  child: "Kill it",
  worker: "Terminate it",
};

export function remedyFor(kind: LeakKind): string {
  return `${ENDINGS[kind]} in api.lifecycle.onDispose, or in the stop of the service that made it.`;
}

export function describeLeak({ place, what, count, remedy }: Leak): string {
  const times = count > 1 ? ` (${count} times)` : "";
  return `${place}: ${what} was left behind${times}. ${remedy}`;
}
