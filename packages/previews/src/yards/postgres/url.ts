import { HoldfastError } from "@holdfast/registry-core";

const URL_PARTS = /^postgres(?:ql)?:\/\/([^/?#]*)(?:\/([^?#@]*))?(?:\?([^#]*))?$/i;
const HOST_AND_PORT = /^(\[[^\]]+\]|[^:]*)(?::(\d*))?$/;

/** A connection URL, read as `psql` reads it. */
export interface Address {
  readonly host: string;
  readonly port: string;
  readonly user: string;
  readonly password: string;
  readonly database: string;
  /** The rest of the query string, such as `sslmode`. */
  readonly parameters: Readonly<Record<string, string>>;
}

/** Refuses a URL in which part of a password could be taken for something that is shown. */
export function parseAddress(url: string): Address {
  const address = tryParse(url.trim());
  if (address) return address;
  throw new HoldfastError("INVALID_INPUT", "The PostgreSQL connection URL is not valid.", {
    remedy:
      "Write it as postgres://user:password@host:5432/database, " +
      "and percent-encode any of / ? # % in the password.",
  });
}

function tryParse(url: string): Address | undefined {
  const [, authority, path = "", query = ""] = URL_PARTS.exec(url) ?? [];
  if (authority === undefined) return undefined;
  const at = authority.lastIndexOf("@");
  const [user = "", ...password] = authority.slice(0, Math.max(at, 0)).split(":");
  const [, host, port = ""] = HOST_AND_PORT.exec(authority.slice(at + 1)) ?? [];
  const pairs = query.split("&").filter((pair) => pair !== "");
  if (host === undefined || pairs.some((pair) => !/^\w+=/.test(pair))) return undefined;
  try {
    const all: Record<string, string> = {
      host: decodeURIComponent(host.replace(/^\[|\]$/g, "")),
      port,
      user: decodeURIComponent(user),
      password: decodeURIComponent(password.join(":")),
      dbname: decodeURIComponent(path),
    };
    for (const pair of pairs) {
      const [name = "", ...value] = pair.split("=");
      all[name.toLowerCase()] = decodeURIComponent(value.join("="));
    }
    return addressOf(all);
  } catch {
    return undefined;
  }
}

function addressOf(all: Record<string, string>): Address | undefined {
  const { host = "", port = "", user = "", password = "", dbname = "", ssl, ...parameters } = all;
  // The spellings of `pg` and of JDBC.
  if (ssl === "true") parameters.sslmode ??= "require";
  if (parameters.sslmode === "no-verify") parameters.sslmode = "require";
  if (!/^\d*$/.test(port) || Number(port) > 65_535) return undefined;
  return { host, port, user, password, database: dbname, parameters };
}

export function formatAddress(address: Address): string {
  const { host, port, user, password, database, parameters } = address;
  const encode = encodeURIComponent;
  const login = user && `${encode(user)}${password && `:${encode(password)}`}@`;
  const server = `${host.includes(":") ? `[${host}]` : encode(host)}${port && `:${port}`}`;
  const query = Object.entries(parameters)
    .map(([name, value]) => `${name}=${encode(value)}`)
    .join("&");
  return `postgres://${login}${server}/${encode(database)}${query && `?${query}`}`;
}

/** Safe to show: the query string goes too, since several of its parameters can be secret. */
export function describeAddress(address: Address): string {
  return formatAddress({ ...address, password: "", parameters: {} });
}
