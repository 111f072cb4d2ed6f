import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { checkedBinds } from "../../src/backends/docker/refusals.js";
import { backendOn, exec } from "./support.js";

test.for([
  ["network", "host"],
  ["network", " HOST "],
  ["network", "name=host"],
  ["network", "container:other"],
  ["network", "ns:/some/namespace"],
  ["seccompProfile", "Unconfined"],
  ["apparmorProfile", "unconfined"],
  ["image", "--privileged"],
  ["workdir", "/"],
])("SB-41 %s %j is refused, and nothing is made", async ([key, value], context) => {
  const { open, engine } = backendOn(context);
  await expect(open({ [key]: value })).rejects.toMatchObject({
    code: "SANDBOX_CONFIG_INVALID",
    field: `sandbox.docker.${key}`,
  });
  expect(engine.containers()).toEqual([]);
});

test("SB-41 a bind is refused however it leads to a system or credential path", async () => {
  const dir = tempDir({
    "home/.aws/credentials": "",
    "keys/id": "",
    "engine/api": "",
    "loose/docker.sock": "",
    "data/file": "",
  });
  symlinkSync(join(dir, "keys"), join(dir, "home/.ssh"));
  symlinkSync(join(dir, "home/.aws"), join(dir, "innocent"));
  symlinkSync(join(dir, "home"), join(dir, "through"));
  const env = { HOME: join(dir, "home"), DOCKER_HOST: `unix://${dir}/engine/api` };
  const check = (bind: string) => checkedBinds([bind], ["/workspace"], env);

  const own = ["home", "home/.aws/credentials", "data/../home/.aws", "keys", "innocent"];
  const more = ["through/.aws", "engine", "loose/docker.sock"];
  for (const source of ["/", "//etc/", "/var", ...[...own, ...more].map((to) => `${dir}/${to}`)]) {
    await expect(check(`${source}:/mnt:ro`), `from ${source}`).rejects.toThrow("would expose");
  }
  await expect(check(`${dir}/absent:/mnt`)).rejects.toThrow("does not exist");
  for (const target of ["/", "/workspace/", "/mnt/../workspace/in"]) {
    await expect(check(`${dir}/data:${target}`), `to ${target}`).rejects.toThrow(
      "overlaps /workspace",
    );
  }
  for (const bind of ["volume:/mnt", `${dir}/data`, `${dir}/data:/mnt:rshared`]) {
    await expect(check(bind), `as ${bind}`).rejects.toThrow("is not valid");
  }
  mkdirSync(join(dir, "home/.aws-notes"));
  expect(await check(`${dir}/through/.aws-notes:/workspace-notes`)).toHaveLength(1);
});

test("SB-41 binds are checked, and mounted from their real paths", async (context) => {
  const { open, engine, dir } = backendOn(context);
  await expect(open({ binds: [`${engine.env.HOME}:/mnt`] })).rejects.toThrow("would expose");

  symlinkSync(join(dir, "agent"), join(dir, "link"));
  const handle = await open({ binds: [` ${dir}/link:/mnt:ro `] });
  expect(engine.containers()[0].flags.volume).toEqual([`${dir}/agent:/mnt:ro`]);
  expect(await exec(handle, "cat /mnt/notes; touch /mnt/new")).toMatchObject({
    stdout: "notes",
    stderr: expect.stringContaining("Read-only"),
  });
});
