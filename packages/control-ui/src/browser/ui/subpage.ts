import "./subpage.css";
import { html, type ReactiveElement, type TemplateResult } from "lit";
import { ArrowLeft } from "lucide";
import { app } from "../app.js";
import type { Unsubscribe } from "../emitter.js";
import { icon } from "./icon.js";

/** An address within the current page. It is in the query, since the path may vary (CU-7). */
export function hrefHere(query: Record<string, string> = {}): string {
  const search = new URLSearchParams(query).toString();
  return location.pathname + (search && `?${search}`);
}

export function backLink(label: string, href: string = hrefHere()): TemplateResult {
  return html`<a class="subpage-back" href=${href}>${icon(ArrowLeft)}${label}</a>`;
}

/** The link that led to another part of the page is gone, and the keyboard's place with it. */
export function keepFocusIn(page: ReactiveElement): Unsubscribe {
  const restore = async (): Promise<void> => {
    await page.updateComplete;
    if (document.activeElement !== document.body) return;
    page.closest("main")?.focus();
    page.parentElement?.scrollTo(0, 0);
  };
  return app.router.changed.on(() => void restore());
}
