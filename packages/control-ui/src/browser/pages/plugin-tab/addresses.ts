import type { ControlUiTab } from "@holdfast/control-ui-descriptors/browser";
import { NATIVE_SEGMENTS, YIELDING_SEGMENTS } from "../../../segments.js";
import { app } from "../../app.js";
import type { Route } from "../../router.js";

const GENERIC = "plugin";

/** Where the sidebar's entry for a tab leads. */
export function tabHref(tab: ControlUiTab): string {
  const query = new URLSearchParams({ plugin: tab.pluginId, id: tab.id });
  return app.router.href(`/${ownSegment(tab) ?? `${GENERIC}?${query}`}`);
}

export function tabAt({ segments, query }: Route): ControlUiTab | undefined {
  if (segments.length !== 1) return undefined;
  return app.capabilities.controlUiTabs.find((tab) =>
    segments[0] === GENERIC
      ? tab.pluginId === query.get("plugin") && tab.id === query.get("id")
      : ownSegment(tab) === segments[0],
  );
}

/** What replaces a generic address, if its tab has a better one. */
export function betterHref(route: Route): string | undefined {
  const tab = tabAt(route);
  if (!tab || route.segments[0] !== GENERIC || !ownSegment(tab)) return undefined;
  const kept = new URLSearchParams([...route.query].filter(([name]) => name.startsWith("p.")));
  return tabHref(tab) + (kept.size > 0 ? `?${kept}` : "") + route.hash;
}

/** Whether a tab has the slug that a page of the dashboard would otherwise be at. */
export function isYieldedToTab(segment: string): boolean {
  const { controlUiTabs } = app.capabilities;
  return YIELDING_SEGMENTS.includes(segment) && controlUiTabs.some(({ slug }) => slug === segment);
}

/** The dashboard's page that a tab is placed on, or its slug unless a page keeps that name. */
function ownSegment({ placement, slug }: ControlUiTab): string | undefined {
  const placed = NATIVE_SEGMENTS.find((it) => it !== GENERIC && placement === `route:${it}`);
  const isKept = NATIVE_SEGMENTS.some((it) => it === slug && !YIELDING_SEGMENTS.includes(it));
  return placed ?? (isKept ? undefined : slug);
}
