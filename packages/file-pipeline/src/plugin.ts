import { type ContractToken, contractToken, type Uploads } from "@holdfast/registry-core";
import type { Definition } from "./types/plugins.js";

export { contained, logicalKey, remove, safePath, writeStream } from "./io/sdk.js";
export type * from "./types/plugins.js";

export interface SharedUploads {
  readonly uploads: Uploads;
  /** Where the default storage keeps files on a host that has no uploads port. */
  readonly earlierDirectory: string;
}

export interface FilePipelineApi {
  /** Each stage of the definition becomes a type that instances can be made of. */
  readonly registerFilePlugin: (definition: Definition) => void;
  /** For the bundled storage, if the host has the uploads port. */
  readonly sharedUploads?: SharedUploads | undefined;
}

export const filePipeline: ContractToken<FilePipelineApi> = contractToken("file-pipeline");
