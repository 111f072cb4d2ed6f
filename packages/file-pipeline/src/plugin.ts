import { type ContractToken, contractToken } from "@holdfast/registry-core";
import type { Definition } from "./types/plugins.js";

export { contained, logicalKey, remove, safePath, writeStream } from "./io/sdk.js";
export type * from "./types/plugins.js";

export interface FilePipelineApi {
  /** Each stage of the definition becomes a type that instances can be made of. */
  readonly registerFilePlugin: (definition: Definition) => void;
}

export const filePipeline: ContractToken<FilePipelineApi> = contractToken("file-pipeline");
