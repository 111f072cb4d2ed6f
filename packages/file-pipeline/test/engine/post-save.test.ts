import { PluginError } from "@holdfast/instance-services";
import { expect, test } from "vitest";
import { engineHost, read, SECRET } from "./support.js";

async function attempt(...results) {
  const host = await engineHost();
  const inputs = [];
  const runtimes = results.map((result) => ({
    async execute(input, context) {
      inputs.push(input);
      return typeof result === "function" ? result(input, context) : result;
    },
  }));
  const outcome = await host.postSave(await host.addAll("post_save", runtimes));
  expect(host.temporary()).toEqual([]);
  return { ...outcome, inputs };
}

const set = (value, mode?) => ({ disposition: { value, mode } });

test("FP-51 a disposition escalates unless it is replaced, and stops no step", async () => {
  const steps = [
    set("block"),
    set("pass"),
    set("delete"),
    set("block"),
    {},
    set("pass", "replace"),
  ];
  const { inputs, disposition } = await attempt(...steps);
  const before = inputs.map((input) => input.currentDisposition);
  expect(before).toEqual(["pass", "block", "block", "delete", "delete", "delete"]);
  expect(disposition).toBe("pass");
});

test("FP-52 a step gets copies of the results so far", async () => {
  const first = { ...set("block"), details: { score: 1 } };
  const tamper = ({ previousResults }) => {
    previousResults[0].details.score = first.details.score = 2;
    return {};
  };
  const { inputs, results } = await attempt(first, tamper, {});
  expect(inputs[2].previousResults).toEqual(results.slice(0, 2));
  expect(results[0]).toEqual({
    disposition: { value: "block", mode: "escalate" },
    details: { score: 1 },
    stepId: "post_save-1",
    pluginId: "demo.post_save-1",
    pluginVersion: "1.2.3",
    completedAt: expect.closeTo(Date.now(), -6),
  });
  expect(results[1]).not.toHaveProperty("disposition");
});

test.each([
  ["PLUGIN_RESULT", undefined],
  ["PLUGIN_RESULT", { ...set("delete"), status: "pass" }],
  ["PLUGIN_RESULT", { disposition: "delete" }],
  ["PLUGIN_RESULT", set("hide")],
  ["PLUGIN_RESULT", set("delete", "merge")],
  ["PLUGIN_RESULT", { disposition: { value: "delete", why: "" } }],
  ["PROCESSING_RESULT_INVALID", { ...set("delete"), details: [] }],
  ["PROCESSING_RESULT_INVALID", { ...set("delete"), details: { n: NaN } }],
  ["PROCESSING_RESULT_INVALID", { ...set("delete"), organization: { tagIds: ["unknown"] } }],
])("FP-53 %s refuses the whole of %j, for good", async (code, result) => {
  const outcome = await attempt(set("block"), result, {});
  expect(outcome).toMatchObject({
    disposition: "block",
    results: [{ stepId: "post_save-1" }],
    failure: { code, stepId: "post_save-2", retryable: false },
  });
  expect(outcome.inputs).toHaveLength(2);
});

test("FP-53 the results of a run have 64 KiB in all", async () => {
  const large = { details: { text: "é".repeat(16_000) }, organization: { tagIds: [] } };
  const last = { details: { text: "x".repeat(1500) }, organization: { collectionIds: [] } };
  const { results, failure, organization } = await attempt(large, large, last);
  expect([results.length, failure?.code]).toEqual([2, "PROCESSING_RESULT_INVALID"]);
  expect(organization).toEqual({ tags: [] });
});

test("FP-18 FP-23 IS-40 a step reads the file, sets tags for the next, and has its details masked", async () => {
  const tag = async ({ file }, { organization }) => {
    const { id } = await organization.ensureTag({ name: await read(file) });
    return { organization: { tagIds: [id] } };
  };
  const { inputs, organization, results } = await attempt(tag, { details: { key: SECRET } });
  expect(organization).toEqual({ tags: [{ id: expect.any(String), name: "original" }] });
  expect(inputs[1].record.organization).toEqual({ ...organization, collections: [] });
  expect(inputs[1].operationId).toBe("operation-post_save-2");
  expect(results[1].details.key).not.toContain(SECRET);
});

test.each([
  [new Error("Down."), true],
  [new PluginError("NETWORK", "Down.", true), true],
  [new PluginError("NETWORK", "Down."), false],
])("FP-56 %o says whether to retry", async (error, retryable) => {
  const { failure } = await attempt(() => Promise.reject(error));
  expect(failure).toMatchObject({ message: "Down.", retryable });
});
