export { folderShelf, type FolderShelfOptions } from "./backup/folder-shelf.js";
export type { Manifest, Shelf, ShelvedFile, Shelves, Summary, Totals } from "./backup/format.js";
export { filesShelf, mediaShelf } from "./backup/port-shelves.js";
export type { ArchiveSource } from "./backup/read-archive.js";
export {
  checkArchive,
  type CheckedArchive,
  type Destination,
  restoreArchive,
} from "./backup/restore.js";
export { sqliteTransfer, type SqliteTransferOptions } from "./backup/sqlite-transfer.js";
export type { RawRecord, StoreTransfer } from "./backup/transfer.js";
export { type ArchiveContents, writeArchive, type WrittenArchive } from "./backup/write-archive.js";
