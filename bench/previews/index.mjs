import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { timesAsLong, underBudget } from "../kernel/rounds.mjs";
import { openPostgres, openSqlite } from "./databases.mjs";
import { timeFork } from "./measure.mjs";

const ROUNDS = 3;
const MILLION = 1_000_000;

export async function previewRows() {
  return [...(await databaseRows(openSqlite)), ...(await databaseRows(openPostgres))];
}

async function databaseRows(open) {
  const dir = mkdtempSync(join(tmpdir(), "holdfast-bench-"));
  let database;
  try {
    database = await open(dir);
    const small = await againstFullCopy(database, dir);
    const large = await timeFork(await database.createShop(10), 10 * MILLION, dir);
    return rowsOf(database, small, large);
  } finally {
    await database?.close();
    rmSync(dir, { recursive: true, force: true });
  }
}

/** The times of the round with the median ratio, and the highest peak of any. */
async function againstFullCopy(database, dir) {
  const source = await database.createShop(1);
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const peerSeconds = await database.timeFullCopy(source);
    rounds.push({ ...(await timeFork(source, MILLION, dir)), peerSeconds });
  }
  rounds.sort((a, b) => a.seconds / a.peerSeconds - b.seconds / b.peerSeconds);
  const megabytes = Math.max(...rounds.map((round) => round.megabytes));
  return { ...rounds[(ROUNDS - 1) / 2], megabytes };
}

function rowsOf({ name, peerName }, small, large) {
  return [
    {
      work: `fork a million rows of ${name}`,
      unit: "s",
      peerName,
      ...timesAsLong(small.seconds, small.peerSeconds, 1),
    },
    {
      work: `peak memory, forking a million rows of ${name}`,
      ...underBudget(small.megabytes, 300, "MB"),
    },
    {
      work: `fork ten million rows of ${name}`,
      unit: "s",
      peerName: "a million rows",
      ...timesAsLong(large.seconds, small.seconds, 12),
    },
    {
      work: `peak memory, forking ten million rows of ${name}`,
      ...underBudget(large.megabytes, 500, "MB"),
    },
  ];
}
