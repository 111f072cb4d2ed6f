import type { Store } from "@holdfast/registry-core";
import { scan } from "@holdfast/registry-core/store-scan";
import type { Environment } from "../environment.js";
import { agentOf } from "../keys.js";
import { LIMITS } from "../limits.js";
import type { SessionPage, SessionQuery, SessionRow } from "../session-types.js";
import { read } from "../storage/reading.js";
import { KEYS, type RecentRecord, type SessionRecord, type StateItem } from "../storage/records.js";
import { rowOf } from "./rows.js";

const DEFAULT_PAGE = 100;
const SCAN_BATCH = 1000;

type Filter = (record: RecentRecord) => boolean;

export async function listSessions(env: Environment, query: SessionQuery): Promise<SessionPage> {
  const { store } = env;
  const limit = Math.max(1, Math.min(query.limit ?? DEFAULT_PAGE, LIMITS.sessionsPerPage));
  const offset = query.offset ?? 0;
  const matches = filterOf(query);
  const range = {
    prefix: KEYS.allRecent,
    reverse: true,
    limit: matches ? SCAN_BATCH : Math.min(offset + limit + 1, SCAN_BATCH),
    ...(query.cursor ? { end: KEYS.allRecent + query.cursor } : {}),
  };

  const keys: string[] = [];
  let skipped = 0;
  let lastPlace = "";
  let hasMore = false;
  for await (const { key: place, value } of scan(store, range)) {
    const record = value as unknown as RecentRecord;
    if (matches && !matches(record)) continue;
    if (skipped++ < offset) continue;
    hasMore = keys.length === limit;
    if (hasMore) break;
    keys.push(record.key);
    lastPlace = place;
  }
  return {
    sessions: await readRows(env, keys),
    totalCount: await countSessions(store, matches),
    limitApplied: limit,
    hasMore,
    nextOffset: hasMore ? offset + limit : null,
    nextCursor: hasMore ? lastPlace.slice(KEYS.allRecent.length) : undefined,
  };
}

function filterOf(query: SessionQuery): Filter | undefined {
  const search = query.search?.trim().toLowerCase();
  const label = query.label?.trim();
  const agentId = query.agentId?.trim().toLowerCase();
  if (!search && !label && !agentId) return undefined;
  return (record) =>
    (!label || record.label === label) &&
    (!agentId || agentOf(record.key) === agentId) &&
    (!search || `${record.key}\n${record.label ?? ""}`.toLowerCase().includes(search));
}

async function countSessions(store: Store, matches: Filter | undefined): Promise<number> {
  if (!matches) return (await read<number>(store, KEYS.count)) ?? 0;
  let count = 0;
  for await (const { value } of scan(store, { prefix: KEYS.allRecent, limit: SCAN_BATCH })) {
    if (matches(value as unknown as RecentRecord)) count++;
  }
  return count;
}

async function readRows({ registry, store }: Environment, keys: string[]): Promise<SessionRow[]> {
  const records = await store.getMany(keys.map(KEYS.session));
  const found = keys.flatMap((key, index) => {
    const session = records[index]?.value as SessionRecord | undefined;
    return session ? [{ key, session }] : [];
  });
  const states = await store.getMany(found.map(({ session }) => KEYS.state(session.revision)));
  return found.map(({ key, session }, index) =>
    rowOf(registry, key, session, (states[index]?.value as StateItem[] | undefined) ?? []),
  );
}
