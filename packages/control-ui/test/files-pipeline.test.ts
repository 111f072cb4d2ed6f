import { expect, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { expectAccessibleEverywhere, filesSite } from "./files-support.js";

test("CU-9 steps are added, ordered and given parameters, and the pipeline is reset", async (context) => {
  const { page, visit, call, field, button, agree, upload } = await filesSite(context);
  await call("instances.create", { id: "shrink", name: "Shrink", type: "builtin.resize:upload" });
  await call("instances.create", { id: "gate", name: "Gate", type: "gate:upload" });
  await visit("/files?view=pipeline");
  const steps = page.getByRole("region", { name: "Upload steps" });
  for (const name of ["Shrink", "Gate", "Gate"]) {
    await field("Instance for Upload steps").selectOption(name);
    await steps.getByRole("button", { name: "Add step" }).click();
  }
  await steps.getByLabel("width").check();
  await steps.getByLabel("Skip files").first().uncheck();
  await button("Move Shrink down").click();
  await expectAccessibleEverywhere(page);

  const { pipeline } = await call("files.pipeline.get");
  await call("files.pipeline.set", { pipeline: { ...pipeline, access: [] }, expectedVersion: 0 });
  await button("Save mine over it").click();
  await page.getByText("Saved the pipeline.").waitFor();
  expect((await call("files.pipeline.get")).pipeline).toEqual({
    ...pipeline,
    upload: [
      { instance: "gate", onNotApplicable: "skip" },
      { instance: "shrink", onNotApplicable: "fail", params: ["width"] },
      { instance: "gate", id: "gate-2", onNotApplicable: "skip" },
    ],
  });
  expect((await upload("a.txt", "text")).error.message).toContain("Not on a Tuesday");

  await button("Reset").click();
  await agree("Reset");
  await page.getByText("This is the default one.").waitFor();
  expect(await steps.getByRole("listitem").count()).toBe(0);
});

test("an import goes through every page of a storage, and knows its files the next time", async (context) => {
  const { page, visit, call, field, button, link } = await filesSite(context);
  const names = Array.from({ length: 52 }, (_, at) => [`old/${at}.txt`, "text"]);
  const directory = tempDir({ ...Object.fromEntries(names), "other.txt": "text" });
  const storage = { name: "Archive", type: "builtin.local-storage", config: { directory } };
  await call("instances.create", storage);
  await visit("/files");
  await link("Import").click();
  await page.getByLabel("Storage").selectOption("Archive");
  await field("Folder or prefix").fill("old");
  await button("Import").click();
  await page.getByText("52 files imported, 0 known already").waitFor();
  await page.getByRole("heading", { name: "Done" }).waitFor();
  await field("Folder or prefix").fill("");
  await button("Import").click();
  await page.getByText("1 file imported, 52 known already").waitFor();
  await expectAccessibleEverywhere(page);
  await link("Files").click();
  await page.locator(".tiles").getByText("other.txt").click();
  await button("Delete").click();
  await page.getByText("this deletes the original").waitFor();
  expect((await call("files.list", { limit: 100 })).files).toHaveLength(53);
});
