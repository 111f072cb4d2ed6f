import { createSecrets, type Json, redactJson, type Secrets } from "@holdfast/registry-core";

const SHORTEST_SECRET = 8;
/** Tokens that are refreshed for years must not pile up. One or two batches are remembered. */
const BATCH_SIZE = 512;
const URL_PASSWORD = /(:\/\/[^\s/?#:"]*:)[^\s/?#"]+@/g;

/** Hides the secrets that one instance has had, and passwords in URLs. */
export class Masker {
  readonly #onNew: (secret: string) => void;
  #known = new Set<string>();
  #current = createSecrets();
  #earlier: Secrets | undefined;
  readonly #both: Secrets = { ...this.#current, redact: (text) => this.text(text) };

  constructor(onNew: (secret: string) => void) {
    this.#onNew = onNew;
  }

  /** Takes note of every text in `secrets`. */
  learn(secrets: Json): void {
    if (typeof secrets === "string") this.#add(secrets);
    else if (typeof secrets === "object" && secrets !== null) {
      for (const member of Object.values(secrets)) this.learn(member);
    }
  }

  text(text: string): string {
    const masked = this.#current.redact(text);
    return (this.#earlier?.redact(masked) ?? masked).replace(URL_PASSWORD, "$1[redacted]@");
  }

  mask<T>(value: T): T {
    return redactJson(value, this.#both);
  }

  #add(secret: string): void {
    if (secret.length < SHORTEST_SECRET || this.#known.has(secret)) return;
    if (this.#known.size >= BATCH_SIZE) {
      this.#earlier = this.#current;
      this.#current = createSecrets();
      this.#known = new Set();
    }
    this.#known.add(secret);
    this.#current.add(secret);
    this.#onNew(secret);
  }
}

/** Makes maskers that also tell the host's log of secrets, up to a number that keeps it quick. */
export function maskerFactory(host: Secrets): () => Masker {
  const shared = new Set<string>();
  function share(secret: string): void {
    if (shared.has(secret) || shared.size >= BATCH_SIZE) return;
    shared.add(secret);
    host.add(secret);
  }
  return () => new Masker(share);
}
