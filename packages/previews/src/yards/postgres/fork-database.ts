import { createHash, createHmac, pbkdf2Sync, randomBytes } from "node:crypto";
import { HoldfastError } from "@holdfast/registry-core";
import type { Locale } from "./blueprint.js";
import { literal, quote, Session } from "./session.js";
import type { Address } from "./url.js";

/**
 * The comment on a fork's login. The login cannot change it, and only a login that bears it, and
 * the database of that login, are ever dropped.
 */
export const FORK_MARK = "Made by Holdfast for a preview, and dropped with it.";
const SCRAM_ITERATIONS = 4096;

/** Teardown finds the fork's sessions by their application name, also those of a killed process. */
export function openForkSession(
  address: Address,
  name: string,
  signal?: AbortSignal,
): Promise<Session> {
  const options = { label: "the fork's server", code: "FORK_FAILED", applicationName: name };
  return Session.open(address, { ...options, signal });
}

export async function checkRights(admin: Session): Promise<void> {
  const [rights] = await admin.query<{ CREATEDB: boolean; CREATEROLE: boolean; standby: boolean }>(
    "read the login's rights",
    `SELECT rolsuper OR rolcreatedb AS "CREATEDB", rolsuper OR rolcreaterole AS "CREATEROLE",
       pg_is_in_recovery() AS standby
     FROM pg_roles WHERE rolname = current_user`,
  );
  if (rights!.standby) {
    throw new HoldfastError("RIGHTS_MISSING", "A fork cannot be made on a read-only standby.", {
      remedy: "Set forkServer to a server that can be written to.",
    });
  }
  const missing = (["CREATEDB", "CREATEROLE"] as const).filter((right) => !rights![right]);
  if (missing.length === 0) return;
  const { user } = admin.address;
  const problem = `The login "${user}" needs ${missing.join(" and ")} to make a fork.`;
  throw new HoldfastError("RIGHTS_MISSING", problem, {
    remedy: `Run ALTER ROLE ${quote(user)} ${missing.join(" ")}, or set forkServer.`,
  });
}

/**
 * Makes the login and its empty database, and returns how to log in. The fork is built through that
 * login, so that none of the source's code ever runs with the rights of `admin`.
 */
export async function createFork(admin: Session, name: string, locale: Locale): Promise<Address> {
  const id = quote(name);
  const password = newPassword();
  // One query is one transaction, so the login never exists without its mark.
  await admin.query(
    `create the login "${name}"`,
    `CREATE ROLE ${id} LOGIN PASSWORD ${verifierOf(password)};
     COMMENT ON ROLE ${id} IS ${literal(FORK_MARK)};
     GRANT ${id} TO CURRENT_USER`,
  );
  const doing = `create the database "${name}"`;
  await admin.query(
    doing,
    `CREATE DATABASE ${id} OWNER ${id} TEMPLATE template0 ALLOW_CONNECTIONS false
     ${localeOptions(locale)}`,
  );
  await admin.query(
    doing,
    `REVOKE ALL ON DATABASE ${id} FROM PUBLIC; ALTER DATABASE ${id} ALLOW_CONNECTIONS true`,
  );
  // Other parameters, such as a client certificate, belong to the login that was configured.
  const shared = Object.entries(admin.address.parameters).filter(([parameter]) =>
    ["sslmode", "sslrootcert"].includes(parameter),
  );
  const parameters = Object.fromEntries(shared);
  return { ...admin.address, user: name, password, database: name, parameters };
}

/** The password that is handed out exists only once the fork is complete (PV-23). */
export async function publishFork(admin: Session, fork: Address): Promise<Address> {
  const password = newPassword();
  const sql = `ALTER ROLE ${quote(fork.user)} PASSWORD ${verifierOf(password)}`;
  await admin.query(`set the password of "${fork.user}"`, sql);
  return { ...fork, password };
}

function localeOptions(locale: Locale): string {
  const name = locale.datlocale ?? locale.daticulocale;
  const options = {
    ENCODING: locale.encoding,
    LC_COLLATE: locale.datcollate,
    LC_CTYPE: locale.datctype,
    ...(locale.datlocprovider === "c" && { LOCALE_PROVIDER: "libc" }),
    ...(locale.datlocprovider === "i" && { LOCALE_PROVIDER: "icu", ICU_LOCALE: name }),
    ...(locale.datlocprovider === "b" && { LOCALE_PROVIDER: "builtin", BUILTIN_LOCALE: name }),
    ICU_RULES: locale.daticurules,
  };
  return Object.entries(options)
    .flatMap(([option, value]) => (value ? `${option} ${literal(value)}` : []))
    .join(" ");
}

const newPassword = (): string => randomBytes(24).toString("hex");

/** The stored form of RFC 5803, so that a server that logs statements never logs the password. */
function verifierOf(password: string): string {
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password, salt, SCRAM_ITERATIONS, 32, "sha256");
  const key = (purpose: string): Buffer => createHmac("sha256", salted).update(purpose).digest();
  const stored = createHash("sha256").update(key("Client Key")).digest("base64");
  const keys = `${stored}:${key("Server Key").toString("base64")}`;
  return literal(`SCRAM-SHA-256$${SCRAM_ITERATIONS}:${salt.toString("base64")}$${keys}`);
}
