import { chownSync, copyFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { makeCertificate } from "../../../test-support/certificate.js";
import { query, startPostgres } from "../../../test-support/postgres.js";
import { committed, put } from "../src/conformance-support.js";
import { openPostgres } from "./postgres-support.js";

test("over TLS, the store works with a certificate that it trusts, and names one that it does not", async (context) => {
  const { cert, key } = makeCertificate(context);
  const server = await startPostgres(context);
  onTestFinished(() => server.stop());
  const { uid, gid } = statSync(server.dataDir);
  for (const [name, file] of Object.entries({ "server.crt": cert, "server.key": key })) {
    copyFileSync(file, join(server.dataDir, name));
    chownSync(join(server.dataDir, name), uid, gid);
  }
  await query(server.url(), "ALTER SYSTEM SET ssl = on");
  await server.restart();
  const url = `${server.url()}?sslmode=verify-full`;

  await expect(openPostgres({ url })).rejects.toThrow(/self-signed.*sslrootcert/);

  const store = await openPostgres({ url: `${url}&sslrootcert=${cert}` });
  const heard = vi.fn();
  store.watch("", heard);
  await committed(store, [put("a")]);
  await vi.waitFor(() => expect(heard).toHaveBeenCalledWith(["a"]), 20_000);
}, 120_000);
