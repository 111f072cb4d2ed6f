import { expect, test } from "vitest";
import { writeFiles } from "../../../test-support/files.js";
import { eventually, pluginFiles } from "../../../test-support/holdfast.js";
import { query } from "../../../test-support/postgres.js";
import { startDeployment } from "../../../test-support/replicas.js";

const greeter = (word: string) =>
  pluginFiles("greeter", `api.registerGatewayMethod("greet", () => "${word}");`);

test("a reload through one process reaches both, and doctor lists them", async (context) => {
  const deployment = await startDeployment(context, { files: greeter("one") });
  const [first, second] = await Promise.all([deployment.serve(), deployment.serve()]);
  writeFiles(deployment.dir, greeter("two"));
  expect(await deployment.run(["plugins", "reload", "greeter", "--url", first.url])).toMatchObject({
    code: 0,
    stdout: "Reloaded greeter on 2 replicas.\n",
  });
  expect(await second.call("greet")).toBe("two");

  const strange = { HOLDFAST_TOKEN: "another-token-0123456789", HOLDFAST_SECRET_KEY: "" };
  deployment.writeConfig({ gateway: { port: 0 } });
  const { code, stdout } = await deployment.run(["doctor"], strange);
  expect(code).toBe(1);
  expect(stdout).toMatch(/ok +store +PostgreSQL at 127\.0\.0\.1.*\nok +replicas +2 serving/);
  expect(stdout).toMatch(/error +replicas .*another token.*\nerror +replicas .*no deployment key/);
  expect(stdout).not.toContain(deployment.postgres.password);
});

test("SIGTERM fails /readyz while the process serves on", async (context) => {
  const config = { gateway: { shutdownDelayMs: 300_000 } };
  const host = await (await startDeployment(context, { files: greeter("one"), config })).serve();
  void host.stop();
  await eventually(async () => expect((await fetch(`${host.url}/readyz`)).status).toBe(503));
  expect(await host.call("greet")).toBe("one");
});

test("check, inspect and help leave the database alone, and serve needs it", async (context) => {
  const deployment = await startDeployment(context, { files: greeter("one") });
  for (const line of ["check plugins/greeter --static", "plugins inspect plugins/greeter", "-h"]) {
    expect(await deployment.run(line.split(" "))).toMatchObject({ code: 0, stderr: "" });
  }
  const schemas = "SELECT 1 FROM pg_namespace WHERE nspname LIKE 'holdfast%'";
  expect(await query(deployment.url, schemas)).toEqual([]);

  await deployment.postgres.halt();
  expect(await deployment.run(["serve", "--port", "0"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^holdfast: The store .* is unavailable.*is running.*\n$/),
  });
});
