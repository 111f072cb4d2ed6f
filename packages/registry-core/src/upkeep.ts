export { type DiskMark, LocalDisk } from "./upkeep/disk.js";
export { keepSweeping, type Sweep } from "./upkeep/sweep.js";
