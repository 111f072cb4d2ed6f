import { definePort, type Port, type Uploads } from "@holdfast/registry-core";

/** Optional. With it, the default storage keeps files there, and not in the data directory. */
export const uploadsPort: Port<Uploads> = definePort("uploads");
