import type { YardDriver } from "../types.js";
import { describeAddress, parseAddress } from "./url.js";

/** Of both the fork's database and its login. */
const FORK_PREFIX = "holdfast_fork_";
/** PostgreSQL cuts longer names short. */
const LONGEST_NAME = 63;

export const postgresDriver: YardDriver = {
  describe(location) {
    try {
      return describeAddress(parseAddress(location));
    } catch {
      return "postgres://(not a valid URL)";
    }
  },

  async isFork(source) {
    const { database, user } = parseAddress(source.location);
    if ((database || user).startsWith(FORK_PREFIX)) return true;
    const { isMarkedAsFork } = await import("./build.js");
    return isMarkedAsFork(source);
  },

  chooseTarget(source, { id }) {
    const server = source.forkServer ?? source.location;
    // What is stored as the intent must be usable for teardown.
    parseAddress(server);
    return { kind: "postgres", name: `${FORK_PREFIX}${id}`.slice(0, LONGEST_NAME), secret: server };
  },

  async plan(source, request) {
    const { plan } = await import("./build.js");
    return plan(source, request);
  },

  async fork(source, request) {
    const { build } = await import("./build.js");
    return build(source, request, request.target.name);
  },

  async teardown({ name, secret = "" }) {
    const { dropFork } = await import("./teardown.js");
    await dropFork(parseAddress(secret), name);
  },
};
