import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";

/** What a stopped replica's data directory may have. All else belongs in the store or the bucket. */
const MAY_STAY = [/^state\/sandboxes\//, /^media\//, /disk-id$/];

/** Yields each temporary file that a stopped replica has left, and each secret in its log. */
export function* checkDisks({ replicas, token, secretKey, webhookSecret, postgres, s3 }) {
  const secrets = [token, secretKey, webhookSecret, postgres.password, s3.secretAccessKey];
  for (const { name, tmpDir, dataDir, logFile } of replicas) {
    for (const entry of readdirSync(tmpDir)) yield `${name} left ${entry} in its TMPDIR.`;

    for (const entry of readdirSync(dataDir, { recursive: true, withFileTypes: true })) {
      const path = relative(dataDir, join(entry.parentPath, entry.name));
      if (entry.isDirectory() || MAY_STAY.some((pattern) => pattern.test(path))) continue;
      yield `${name} left ${path} in its data directory.`;
    }

    const log = readFileSync(logFile, "utf8");
    if (secrets.some((secret) => log.includes(secret))) yield `${name} logged a secret.`;
  }
}
