/** Gives the pieces of a file without its metadata, and with `exif` if there is one. */
export type Stripper = (bytes: Buffer, exif: Buffer | undefined) => Buffer[];

const TIFF_HEADER = "4d4d002a00000008";
const ONE_ENTRY = "0001";
const ORIENTATION_AS_ONE_SHORT = "0112000300000001";
const NO_MORE_DIRECTORIES = "00000000";

/** EXIF data that says which way is up and nothing else. An upright picture needs none. */
export function orientationOnly(orientation = 1): Buffer | undefined {
  if (orientation < 2 || orientation > 8) return undefined;
  const entry = `${ORIENTATION_AS_ONE_SHORT}000${orientation}0000`;
  return Buffer.from(TIFF_HEADER + ONE_ENTRY + entry + NO_MORE_DIRECTORIES, "hex");
}
