import { filePipeline } from "@holdfast/file-pipeline/plugin";
import { definePlugin } from "@holdfast/registry-core";
import { datedPath } from "./dated-path.js";
import { localStorage } from "./local-storage.js";
import { resize } from "./resize.js";
import { shapeTags } from "./shape-tags.js";
import { sharedStorage } from "./shared-storage.js";
import { stripExif } from "./strip-exif.js";
import { watermark } from "./watermark.js";

export default definePlugin({
  id: "builtin.files",
  uses: [filePipeline],
  register(api) {
    for (const definition of [datedPath, localStorage, resize, stripExif, watermark, shapeTags]) {
      api.registerFilePlugin(definition);
    }
    if (api.sharedUploads) api.registerFilePlugin(sharedStorage(api.sharedUploads));
  },
});
