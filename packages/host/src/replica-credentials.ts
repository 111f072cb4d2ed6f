// What the hosts on one PostgreSQL store must have in common: their token and deployment key.
import { randomUUID, scrypt } from "node:crypto";
import { promisify } from "node:util";
import { type KeySource, secretKeyId } from "@holdfast/instance-services";
import { HoldfastError, type Replicas } from "@holdfast/registry-core";
import type { GatewayConfig } from "./config.js";
import type { DataPaths } from "./data-dir.js";
import { KEY_VARIABLE, NEW_KEY_VARIABLE } from "./variables.js";

const TOKEN_TOPIC = "host.token";
const KEYS_TOPIC = "host.keys";
/** A replica that was killed stays listed for a while, and must not hold up a start for long. */
const PATIENCE_MS = 3000;

type Auth = NonNullable<GatewayConfig["auth"]>;
type TokenQuestion = { salt: string; digest: string };
type TokenAnswer = { digest: string; accepts: boolean };

export function needsSharedToken(): HoldfastError {
  const problem =
    "A host on PostgreSQL generates no token, since each replica would have another one.";
  const remedy = "Give them all the same gateway.auth.token, or HOLDFAST_TOKEN.";
  return new HoldfastError("TOKEN_MISSING", problem, { remedy, field: "gateway.auth.token" });
}

export function needsSharedKey({ secretKey }: DataPaths): HoldfastError {
  const problem =
    "A host on PostgreSQL generates no deployment key, since each replica would have another one.";
  const remedy =
    `Give them all the same ${KEY_VARIABLE}: what the first host's ${secretKey} has, ` +
    "or for a new deployment the output of `openssl rand -hex 32`.";
  return new HoldfastError("SECRET_KEY_MISSING", problem, { remedy });
}

/** Lets the other replicas, and commands, compare their credentials with this host's. */
export function answerForCredentials(replicas: Replicas, auth: Auth, key: KeySource): void {
  replicas.answer(KEYS_TOPIC, async () => (await key.read()).map(secretKeyId));
  replicas.answer(TOKEN_TOPIC, async (question): Promise<TokenAnswer> => {
    const { salt, digest: theirs } = question as TokenQuestion;
    const digest = await digestOf(auth.token ?? "", salt);
    return { digest, accepts: digest === theirs || (await isListed(auth, salt, theirs)) };
  });
}

/** Two tokens may differ while one is replaced, if either host accepts the other's. */
export async function assertSameToken(replicas: Replicas, auth: Auth): Promise<void> {
  if ((await replicas.others()).length === 0) return;
  const salt = randomUUID();
  const question: TokenQuestion = { salt, digest: await digestOf(auth.token ?? "", salt) };
  for (const reply of await replicas.ask(TOKEN_TOPIC, question, { timeoutMs: PATIENCE_MS })) {
    if (!reply.ok) continue;
    const { digest, accepts } = reply.value as TokenAnswer;
    if (accepts || (await isListed(auth, salt, digest))) continue;
    const problem = `The replica ${reply.from} on this store has another token than this host.`;
    const remedy =
      "Give them the same gateway.auth.token. To change it without stopping them all, " +
      "list the old one in gateway.auth.tokens until every replica has the new one.";
    throw new HoldfastError("TOKEN_DIFFERS", problem, { remedy, field: "gateway.auth.token" });
  }
}

/** After a rotation, a replica without the new key could open no secret. */
export async function assertReplicasHaveKey(replicas: Replicas, key: string): Promise<void> {
  const replies = await replicas.ask(KEYS_TOPIC, null, { timeoutMs: PATIENCE_MS });
  const lacking = replies
    .filter((reply) => !reply.ok || !(reply.value as string[]).includes(secretKeyId(key)))
    .map(({ from }) => from);
  if (lacking.length === 0) return;
  const problem = `The key was not changed: these replicas lack the new one, or do not answer: ${lacking.join(", ")}.`;
  const remedy = `Restart each with ${NEW_KEY_VARIABLE} set as well, or stop them.`;
  throw new HoldfastError("HOST_RUNNING", problem, { remedy });
}

async function isListed({ tokens = [] }: Auth, salt: string, digest: string): Promise<boolean> {
  for (const { token } of tokens) if ((await digestOf(token, salt)) === digest) return true;
  return false;
}

/** Slow on purpose: it passes through the database, whose readers could test guesses against it. */
async function digestOf(token: string, salt: string): Promise<string> {
  const derive = promisify<string, string, number, Buffer>(scrypt);
  return (await derive(token.trim(), salt, 16)).toString("hex");
}
