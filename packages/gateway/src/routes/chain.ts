import {
  deferred,
  type Entry,
  generationsOf,
  HoldfastError,
  isHoldfastError,
  messageOf,
  type View,
} from "@holdfast/registry-core";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";
import type { Serving } from "../serving.js";
import { matches, type Route, routeSlot } from "./registration.js";
import type { Visit } from "./visit.js";

/** Offers a visit to the routes that match its path, and calls `pass` if none takes it. */
export function serveRoutes(serving: Serving, path: string, visit: Visit, pass: () => void): void {
  const { registry, limits } = serving;
  const matching = (): Entry<Route>[] =>
    registry
      .view(routeSlot)
      .entries.filter(({ value }) => matches(value, path) && visit.accepts(value));
  const [first] = matching();
  if (!first) return pass();

  // Authorized in here, since a parked visit may wake to routes with another `auth`.
  const select = (): View<Route> => {
    const entries = visit.admit(matching());
    return { entries, generations: generationsOf(entries) };
  };
  // The route's path and not the request's, which may hold a secret.
  const label = `${visit.req.method} ${first.value.path}`;
  const run = async (): Promise<boolean> => {
    serving.sites.checkHost(visit.req);
    visit.open();
    const { headers } = visit.req;
    const options = { label, headers, signal: visit.signal, timeoutMs: limits.callTimeoutMs };
    return registry.run(select, options, ({ entries }) => offer(serving, entries, visit, label));
  };

  run().then(
    (taken) => {
      if (taken) return;
      visit.onPassed();
      pass();
    },
    (error: unknown) => {
      if (!visit.begun && !isHoldfastError(error, "CANCELLED")) visit.fail(error);
    },
  );
}

/** Resolves when the call is over: the visit has ended, become a stream, or found no taker. */
function offer(
  { limits }: Serving,
  entries: readonly Entry<Route>[],
  visit: Visit,
  label: string,
): Promise<boolean> {
  // The call's hold covers every plugin in the chain. A stream keeps only the one that serves it,
  // and by then that one may be retired and refuse a new hold.
  const stops = entries.map(({ value, generation }) => {
    return { route: value, generation, hold: generation.hold(label, { background: true }) };
  });
  const streaming = deferred<boolean>();

  const visitEach = async (): Promise<boolean> => {
    for (const { route, generation, hold } of stops) {
      visit.onStreaming = () => {
        for (const other of stops) if (other.hold !== hold) void other.hold.release();
        visit.undoOnClose(generation.onRetired(() => visit.endAfter(limits.retiredStreamMs)));
        streaming.resolve(true);
      };
      if (await takes(route, visit)) {
        await visit.closed;
        return true;
      }
    }
    return false;
  };
  const served = visitEach().finally(() => {
    for (const { hold } of stops) void hold.release();
  });
  return Promise.race([served, streaming.promise]);
}

async function takes(route: Route, visit: Visit): Promise<boolean> {
  try {
    return (await visit.offerTo(route)) !== false || visit.begun || visit.over;
  } catch (error) {
    if (isStoreOutage(error)) {
      // The store logs its own outage, once.
      const problem = "The store is unavailable.";
      visit.fail(new HoldfastError("STORE_UNAVAILABLE", problem, { retryable: true }));
      return true;
    }
    route.logger.error(`Route ${route.path} failed: ${messageOf(error)}`);
    // The visitor may be anyone, so the reason stays in the log.
    visit.fail(new HoldfastError("ROUTE_FAILED", "The route failed."));
    return true;
  }
}
