import type { IconNode } from "lucide";
import { app } from "../app.js";
import { loadPluginTab, type PageEntry, PAGES } from "../pages/index.js";
import { isYieldedToTab, tabAt, tabHref } from "../pages/plugin-tab/addresses.js";
import type { Route } from "../router.js";
import { tabIcon } from "./tab-icons.js";

export interface NavigationEntry {
  readonly label: string;
  readonly icon: IconNode;
  readonly group: PageEntry["group"];
  readonly href: string;
  readonly isCurrent: boolean;
}

function offeredPages(): PageEntry[] {
  const { hello } = app.gateway;
  return PAGES.filter(({ method = "", helloField }) =>
    helloField ? hello?.[helloField] : hello?.features.methods.includes(method),
  );
}

function offeredPageAt({ segments: [first = "", ...below] }: Route): PageEntry | undefined {
  if (below.length === 0 && isYieldedToTab(first)) return undefined;
  return offeredPages().find(({ segment }) => segment === first);
}

/** The dashboard's own pages, and then the plugins' tabs in the host's order. */
export function navigationEntries(): NavigationEntry[] {
  const { router, capabilities } = app;
  const currentTab = tabAt(router.route);
  const currentPage = offeredPageAt(router.route);
  const pages = offeredPages().map(({ segment, label, icon, group }) => {
    // A slug is one segment, so no tab can have the longer address.
    const href = router.href(isYieldedToTab(segment) ? `/${segment}/host` : `/${segment}`);
    return { label, icon, group, href, isCurrent: segment === currentPage?.segment };
  });
  const tabs = capabilities.controlUiTabs.map((tab) => ({
    label: tab.label,
    icon: tabIcon(tab.icon),
    group: tab.group ?? "control",
    href: tabHref(tab),
    isCurrent: tab === currentTab,
  }));
  // A tab that is placed on one of our pages has that page's entry.
  return [...pages, ...tabs.filter((tab) => !pages.some(({ href }) => href === tab.href))];
}

/** The tab page also says when there is nothing at an address. */
export function pageAt(route: Route): PageEntry["load"] {
  return offeredPageAt(route)?.load ?? loadPluginTab;
}

/** Opens links to the dashboard's pages without loading the document again. */
export function followLink(event: MouseEvent): void {
  const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
  const isPlain = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
  if (!link?.href || link.target || link.hasAttribute("download")) return;
  if (!isPlain || event.defaultPrevented) return;

  const route = app.router.routeOf(new URL(link.href));
  if (!route || (pageAt(route) === loadPluginTab && !tabAt(route))) return;
  event.preventDefault();
  app.router.go(link.href);
}
