import type { GatewayConfig } from "./config.js";
import { dataPaths, storedOrNewToken, storedToken } from "./data-dir.js";
import { canServe, type HostOptions } from "./options.js";
import { needsSharedToken } from "./replica-credentials.js";

/** The token with every scope. A replica generates none, since the others would not know it. */
export async function tokenOf(
  options: HostOptions,
  { auth }: GatewayConfig,
  isReplica: boolean,
): Promise<string | undefined> {
  const given = options.token ?? auth?.token;
  if (given !== undefined || !canServe(options)) return given;
  const paths = dataPaths(options.dataDir);
  if (!isReplica) return storedOrNewToken(paths);
  const stored = await storedToken(paths);
  if (stored === undefined) throw needsSharedToken();
  return stored;
}
