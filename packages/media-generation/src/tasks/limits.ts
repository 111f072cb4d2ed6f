export const TASK_LIMITS = {
  /** In one host. */
  running: 16,
  records: 1000,
  defaultPage: 30,
  page: 200,
  errorLength: 4000,
  progressLength: 200,

  duplicateMs: 2 * 60_000,
  progressMs: 250,
  leaseMs: 30_000,
  recheckMs: 5000,
  /** How long a task's end waits for a store that is down. */
  outageMs: 10 * 60_000,
  /** How long a cancellation waits for a task of another process. */
  remoteCancelMs: 5000,
} as const;
