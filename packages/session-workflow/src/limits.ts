const MIB = 1024 * 1024;

export const LIMITS = {
  /** Of a session key and of a client's idempotency key, in UTF-8. */
  keyBytes: 512,
  labelLength: 512,
  sessionsPerPage: 1000,

  messageLength: 262_144,
  /** Of all the images in one message, as base64. */
  imageLength: 8 * MIB,
  queuedRuns: 100,
  queuedPreviewLength: 500,
  endedRunKeptMs: 7 * 24 * 60 * 60 * 1000,

  historyMessages: 200,
  historyTextLength: 400_000,
  historyImageLength: 16 * MIB,
  messagesPerPage: 1000,
  pageLength: 8 * MIB,

  injectionLength: 32_768,
  injectionKeyLength: 512,
  injectionsPerPlugin: 32,

  attachmentFiles: 10,
  attachmentBytes: 25 * MIB,
  attachmentChunkBytes: 4 * MIB,

  cleanupMs: 5000,
  leaseMs: 30_000,
  renewLeaseMs: 10_000,
  retryMs: 2000,
  /** How long a run waits for a store that is down. */
  outageMs: 10 * 60_000,
  /** How long a caller waits to learn whether a commit that rejected was applied. */
  doubtMs: 30_000,
  trashMs: 10_000,
  unshownFilesMs: 60 * 60_000,
  activeTextMs: 1000,
  /** How long after another replica this one may come to load a plugin. */
  replicaLagMs: 60_000,
  deltaMs: 50,
  closingGraceMs: 1500,
  shutdownHooksMs: 2000,
  sessionsEndedAtShutdown: 1000,
} as const;
