export type { ArchiveSource } from "@holdfast/store/backup";
export type { BackupOptions, BackupProgress } from "./backup-deployment.js";
export { type BackupReport, exportStore } from "./backup-export.js";
export { type ImportOptions, type ImportReport, importStore } from "./backup-import.js";
export type { LeftBehind } from "./backup-survey.js";
