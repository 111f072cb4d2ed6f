import type { Registry, Store } from "@holdfast/registry-core";
import type { Patience } from "@holdfast/registry-core/store-retry";
import type { ChatEvents } from "./runs/chat-events.js";
import type { SessionHooks } from "./sessions/hooks.js";
import type { SerialQueues } from "./storage/serial-queues.js";
import type { SessionStore } from "./storage/session-store.js";

export interface SessionWorkflowOptions {
  /** What the relative paths of attachments are resolved against. */
  workspaceDir?: string | undefined;
}

export interface Environment extends Readonly<SessionWorkflowOptions> {
  readonly registry: Registry;
  readonly store: Store;
  /** Of work that has no caller to fail to. Its signal aborts when the host stops. */
  readonly patience: Patience;
  readonly sessions: SessionStore;
  readonly hooks: SessionHooks;
  readonly chat: ChatEvents;
  /** By session: keeps a run from starting in the middle of a reset or delete. */
  readonly gates: SerialQueues;
}

/** The one channel that sessions have. */
export const CHANNEL = "webchat";
