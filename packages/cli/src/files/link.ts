import type { FileOperations, FileView } from "@holdfast/file-pipeline";
import { MAIN_OWNER } from "@holdfast/registry-core";
import { interruptSignal } from "../interrupt.js";
import { keepStdoutForJson, withPrivateHost } from "../private-host.js";
import { callHostAt, locateHost, type RemoteOptions, usesRunningHost } from "../remote.js";
import { settingsOf } from "../settings.js";
import { type OutgoingFile, postFile } from "./post-file.js";

/** The host that has the files, whether it is running elsewhere or in this process. */
export interface FilesLink {
  /** Aborts at Ctrl+C. */
  readonly signal: AbortSignal;
  call<Name extends keyof FileOperations>(
    method: Name,
    params: FileOperations[Name]["params"],
  ): Promise<FileOperations[Name]["result"]>;
  upload(file: OutgoingFile): Promise<FileView>;
  /** Its `url` stays a path if no host is running and no public URL is configured. */
  located(file: FileView): FileView;
}

export async function withFilesLink<T>(
  options: RemoteOptions,
  work: (link: FilesLink) => Promise<T>,
): Promise<T> {
  if (await usesRunningHost(options)) {
    const address = await locateHost(options);
    const signal = interruptSignal();
    return work({
      signal,
      call: (method, params) => callHostAt(address, method, params, signal),
      upload: (file) => postFile(address, file, signal),
      located: (file) =>
        file.url.startsWith("/") ? { ...file, url: address.url + file.url } : file,
    });
  }

  keepStdoutForJson();
  return withPrivateHost(settingsOf(options), async ({ plugins, gateway, files }) => {
    await plugins.loadAll();
    const signal = interruptSignal();
    return work({
      signal,
      call: (method, params) => gateway.call(method, params, { signal }) as Promise<never>,
      upload: ({ name, content, params }) =>
        files.upload({ ownerId: MAIN_OWNER, originalName: name, content, params, signal }),
      located: (file) => file,
    });
  });
}
