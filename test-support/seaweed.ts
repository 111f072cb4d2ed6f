import { afterAll, type TestContext } from "vitest";
import { needProgram } from "./programs.js";
import { INSTALL_SEAWEED, launchSeaweed } from "./seaweed-server.mjs";

type Context = Pick<TestContext, "skip">;
type SeaweedOptions = { awaitWrites?: boolean };

export type Seaweed = Awaited<ReturnType<typeof launchSeaweed>>;

/** A SeaweedFS server, whose `config()` is a value for `storage.s3`. Stop it. */
export function startSeaweed(context: Context, options: SeaweedOptions = {}): Promise<Seaweed> {
  return launchSeaweed(needProgram(context, "weed", { install: INSTALL_SEAWEED }), options);
}

/** One server for a test file. It starts when a test first asks, and stops after the last. */
export function seaweedForFile(options?: SeaweedOptions): (context: Context) => Promise<Seaweed> {
  let starting: Promise<Seaweed> | undefined;
  afterAll(async () => (await starting)?.stop());
  return (context) => (starting ??= startSeaweed(context, options));
}
