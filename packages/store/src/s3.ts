export { s3Files, type S3FilesOptions } from "./s3/files.js";
export { s3Media, type S3MediaOptions } from "./s3/media.js";
export type { S3Options } from "./s3/options.js";
export { s3Uploads } from "./s3/uploads.js";
