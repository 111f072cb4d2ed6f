import { from as copyFrom } from "pg-copy-streams";
import { CopyOut } from "./copy-out.js";
import { TextRows, wholeRows } from "./copy-text.js";
import type { Session } from "./session.js";

/** Leaving the loop early closes the session, since a COPY cannot be broken off. */
export async function* readRows(
  session: Session,
  read: { doing: string; select: string; binary: readonly boolean[] },
): AsyncGenerator<TextRows> {
  const stream = session.client.query(new CopyOut(`COPY (${read.select}) TO STDOUT`));
  // Closing the session reports one more error, after the loop has stopped listening.
  stream.on("error", () => {});
  const batch = new TextRows(read.binary);
  let finished = false;
  try {
    for await (const bytes of wholeRows(stream)) {
      batch.load(bytes);
      yield batch;
    }
    finished = true;
  } catch (error) {
    throw session.failure(error, read.doing);
  } finally {
    if (!finished) await session.close();
  }
}

/** After a rejection the session is of no more use. */
export async function writeRows(
  session: Session,
  write: { doing: string; into: string; freeze: boolean },
  chunks: AsyncIterable<Buffer>,
): Promise<void> {
  const sql = `COPY ${write.into} FROM STDIN (FREEZE ${write.freeze})`;
  // Not `pipeline`: this stream throws if it is written to or destroyed after the server's error.
  const stream = session.client.query(copyFrom(sql));
  let failure: unknown;
  let resume = (): void => {};
  stream.on("error", (error) => {
    failure ??= session.failure(error, write.doing);
    resume();
  });
  const send = async (action: (done: () => void) => void): Promise<void> => {
    if (!failure) await new Promise<void>((done) => action((resume = done)));
    if (failure) throw failure;
  };
  for await (const chunk of chunks) await send((done) => stream.write(chunk, () => done()));
  await send((done) => stream.end(() => done()));
}
