import { createCipheriv, createDecipheriv, createHmac, randomBytes } from "node:crypto";
import { HoldfastError, type Json } from "@holdfast/registry-core";

const ALGORITHM = "aes-256-gcm";
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** A secret as it is stored. The bytes are in base64. */
export type Sealed = { keyId: string; nonce: string; data: string; tag: string };

export function generateSecretKey(): string {
  return randomBytes(KEY_BYTES).toString("hex");
}

/** Gives the digits in lower case. `origin` names where the text came from, for the error. */
export function checkedSecretKey(text: string, origin: string): string {
  const digits = text.trim();
  if (!/^[\da-f]{64}$/i.test(digits)) {
    const found = digits.length === 64 ? "other characters" : `${digits.length} characters`;
    const problem = `The key in ${origin} must be 64 hex digits, and has ${found}.`;
    const remedy = "Give the whole key and nothing else; `openssl rand -hex 32` makes a new one.";
    throw new HoldfastError("SECRET_KEY_INVALID", problem, { remedy });
  }
  return digits.toLowerCase();
}

/** A deployment key. Its bytes are private, so that printing one shows only its id. */
export class SecretKey {
  /** Tells keys apart, and gives nothing of one away. */
  readonly id: string;
  readonly #bytes: Buffer;

  constructor(text: string, origin: string) {
    this.#bytes = Buffer.from(checkedSecretKey(text, origin), "hex");
    this.id = createHmac("sha256", this.#bytes)
      .update("holdfast key id")
      .digest("hex")
      .slice(0, 16);
  }

  seal(id: string, value: Json): Sealed {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(ALGORITHM, this.#bytes, nonce).setAAD(Buffer.from(id));
    const data = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
    return {
      keyId: this.id,
      nonce: nonce.toString("base64"),
      data: data.toString("base64"),
      tag: cipher.getAuthTag().toString("base64"),
    };
  }

  /** Gives `undefined` unless this key sealed exactly this for `id`. */
  open(id: string, stored: Json): Json | undefined {
    try {
      const { nonce, data, tag } = stored as Sealed;
      const options = { authTagLength: TAG_BYTES };
      const decipher = createDecipheriv(ALGORITHM, this.#bytes, bytesOf(nonce), options);
      decipher.setAAD(Buffer.from(id)).setAuthTag(bytesOf(tag));
      const text = Buffer.concat([decipher.update(bytesOf(data)), decipher.final()]).toString();
      return JSON.parse(text) as Json;
    } catch {
      return undefined;
    }
  }
}

function bytesOf(base64: string): Buffer {
  return Buffer.from(base64, "base64");
}
