import { readdirSync } from "node:fs";
import Module from "node:module";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { serveWith } from "../../../test-support/holdfast.js";
import { tempDir } from "../../../test-support/files.js";

describe.skipIf(!("enableCompileCache" in Module))("compiled code", () => {
  test("serve keeps it in the user's cache folder", async () => {
    const dir = tempDir();
    await (await serveWith({}, dir)).stop();
    const kept = readdirSync(join(dir, ".cache", "holdfast"), { recursive: true });
    expect(kept.length).toBeGreaterThan(10);
  });

  test("serve starts where that folder cannot be made", async () => {
    const dir = tempDir({ file: "" });
    const host = await serveWith({ XDG_CACHE_HOME: join(dir, "file") }, dir);
    expect(await host.stop()).toMatchObject({ code: 0 });
    expect(readdirSync(dir)).not.toContain(".cache");
  });
});
