export interface ScheduledTurn {
  /** A repeat starts nothing, also after a restart, and gives the first one's end. */
  runId: string;
  sessionKey: string;
  message: string;
  trigger: "cron" | "heartbeat";
  jobId: string;
  /** `none` keeps the reply in the transcript, and tells no client. */
  deliveryMode: "announce" | "none";
}

export interface TurnEnd {
  /** `interrupted`: the host died, or closed, during the run. */
  status: "ok" | "error" | "aborted" | "interrupted";
  error?: string | undefined;
}

/** What the schedule needs of sessions. */
export interface Turns {
  /** The key in its stored form, or `undefined` if it is not a valid key. */
  canonicalKey(sessionKey: string, agentId?: string): string | undefined;
  exists(sessionKey: string): Promise<boolean>;
  /**
   * Resolves once the turn is durably queued; it creates a missing session. `ended` rejects only
   * in an outage of the store, and stays pending for a turn still queued when the host closes.
   */
  enqueue(turn: ScheduledTurn): Promise<{ ended: Promise<TurnEnd> }>;
}
