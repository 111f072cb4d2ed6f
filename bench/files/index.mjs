import { photo } from "./photo.mjs";
import { readRow } from "./read.mjs";
import { memoryRow, uploadRow } from "./upload.mjs";

export async function fileRows() {
  const bytes = await photo();
  return [await uploadRow(bytes), await readRow(bytes), await memoryRow(bytes)];
}
