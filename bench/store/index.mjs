import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { nanosecondsEach } from "../kernel/rounds.mjs";
import { openPostgres, openSqlite } from "./contenders.mjs";

const TARGET = 0.7;
const KEYS = Array.from({ length: 10_000 }, (_, n) => `counters/${n}`);
/** In a row by each client, so that a round is not all starting and stopping. */
const STREAK = 4;
/** A prime, which spreads the writes over the table. */
const STRIDE = 7919;

export async function storeRows() {
  return [...(await databaseRows(openSqlite)), ...(await databaseRows(openPostgres))];
}

async function databaseRows(open) {
  const dir = mkdtempSync(join(tmpdir(), "holdfast-bench-"));
  let database;
  try {
    database = await open(KEYS, dir);
    return [await rowOf(database, 1), await rowOf(database, 8)];
  } finally {
    await database?.close();
    rmSync(dir, { recursive: true, force: true });
  }
}

async function rowOf({ name, ours, bare }, clients) {
  const times = await nanosecondsEach(streaksOf(ours, clients), streaksOf(bare, clients));
  const [ourRate, bareRate] = times.map((nanoseconds) => (STREAK * clients * 1e9) / nanoseconds);
  return {
    work: `compare-and-set on ${name}, ${clients === 1 ? "one client" : `${clients} clients`}`,
    ours: ourRate,
    peer: bareRate,
    unit: "/s",
    peerName: "the bare driver",
    ratio: `${(ourRate / bareRate).toFixed(2)} of its rate`,
    target: `${TARGET} of its rate`,
    met: ourRate / bareRate >= TARGET,
  };
}

/** No two clients share a key. */
function streaksOf(addOne, clients) {
  const places = Array.from({ length: clients }, (_, client) => client);
  async function run(client, count) {
    for (let done = 0; done < count * STREAK; done++) {
      places[client] = (places[client] + STRIDE * clients) % KEYS.length;
      await addOne(KEYS[places[client]]);
    }
  }
  return (count) => Promise.all(places.map((_, client) => run(client, count)));
}
