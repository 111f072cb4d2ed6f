export type { FileLimits, FileSettings } from "./config.js";
export { filePipelineContract, type FilePipelineOptions } from "./contract.js";
export type * from "./types/service.js";
export type * from "./types/wire.js";
export { uploadsPort } from "./uploads-port.js";
