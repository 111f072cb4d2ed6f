import {
  AGENTS,
  DEFAULTS_AND_AGENTS,
  HARMLESS,
  READ_OF_AN_AGENT,
  SAFEGUARDS,
} from "./openclaw-settings.js";

/** A setting of OpenClaw's that Holdfast does not have. */
export interface ForeignSetting {
  /** A dotted path, for messages. */
  field: string;
  /** The keys that lead to it. A provider's id may have a dot in it, so `field` cannot be split. */
  path: string[];
  /** Present if it is a safeguard, which must not be ignored: what to do, as a phrase. */
  instead?: string;
}

export interface Found {
  path: string[];
  value: unknown;
}

/** Those to ignore can be deleted in any order, since none lies inside another. */
export function openclawSettingsIn(config: object): ForeignSetting[] {
  const harmless = [...HARMLESS.flatMap((field) => findAll(config, field)), ...unreadIn(config)];
  const modes = DEFAULTS_AND_AGENTS.flatMap((agent) => findAll(config, `${agent}.sandbox.mode`));
  const host = { hasSandboxOn: modes.some(({ value }) => value !== "off") };
  const guarding = SAFEGUARDS.flatMap(({ field, instead, isMet }) =>
    findAll(config, field).flatMap((found) => {
      if (!isMet?.(found.value, host)) return { ...settingOf(found), instead };
      return harmless.some((outer) => isWithin(found, outer)) ? [] : settingOf(found);
    }),
  );
  return [...harmless.map(settingOf), ...guarding];
}

function unreadIn(config: object): Found[] {
  const keys = AGENTS.flatMap((agent) => findAll(config, `${agent}.*`));
  return keys.filter(({ path }) => !READ_OF_AN_AGENT.includes(path.at(-1) ?? ""));
}

function isWithin(inner: Found, outer: Found): boolean {
  return outer.path.every((key, depth) => inner.path[depth] === key);
}

function settingOf({ path }: Found): ForeignSetting {
  return { field: path.join("."), path };
}

export function findAll(config: object, field: string): Found[] {
  let found: Found[] = [{ path: [], value: config }];
  for (const wanted of field.split(".")) {
    found = found.flatMap(({ path, value: parent }) =>
      Object.entries(typeof parent === "object" ? (parent ?? {}) : {})
        .filter(([key, value]) => (wanted === "*" || key === wanted) && value !== undefined)
        .map(([key, value]) => ({ path: [...path, key], value })),
    );
  }
  return found;
}
