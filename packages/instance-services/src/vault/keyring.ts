import { HoldfastError } from "@holdfast/registry-core";
import { SecretKey } from "./cipher.js";

const LOST_KEY =
  "If it is lost for good, run `holdfast secrets rotate --forget-unreadable`, " +
  "and enter the secrets again.";

/** Where the deployment key is kept. */
export interface KeySource {
  /** For messages: a file's path, or a variable's name. */
  readonly name: string;
  /** The key, then the one that a rotation is bringing in. Asked again when neither fits. */
  read(): Promise<readonly string[]>;
  /** Makes the first key. It is called only while no secret is stored. */
  create?(): Promise<void>;
}

export function keySourceOf(key: string | KeySource): KeySource {
  if (typeof key !== "string") return key;
  return { name: "the vault's options", read: async () => [key] };
}

/** The keys of a source, as last read. */
export class Keyring {
  readonly #source: KeySource;
  #keys: SecretKey[] = [];

  constructor(source: KeySource) {
    this.#source = source;
  }

  async find(keyId: unknown): Promise<SecretKey | undefined> {
    const fits = (key: SecretKey): boolean => key.id === keyId;
    return this.#keys.find(fits) ?? (await this.#read()).find(fits);
  }

  /** The key for a store that has no secret. */
  async first(): Promise<SecretKey> {
    if ((await this.#read()).length === 0) await this.#source.create?.();
    const [key] = await this.#read();
    if (!key) throw this.mismatch();
    return key;
  }

  /** Why `find` gave nothing. */
  mismatch(): HoldfastError {
    const { name } = this.#source;
    if (this.#keys.length === 0) {
      const problem = `Stored secrets need the deployment key, and ${name} is missing.`;
      const remedy = `Restore the key. ${LOST_KEY}`;
      return new HoldfastError("SECRET_KEY_MISSING", problem, { remedy });
    }
    const problem = `The key in ${name} is not the one that the stored secrets are encrypted with.`;
    const remedy = `Start the host with that key. ${LOST_KEY}`;
    return new HoldfastError("SECRET_KEY_WRONG", problem, { remedy });
  }

  async #read(): Promise<SecretKey[]> {
    const texts = await this.#source.read();
    this.#keys = texts.map((text) => new SecretKey(text, this.#source.name));
    return this.#keys;
  }
}
