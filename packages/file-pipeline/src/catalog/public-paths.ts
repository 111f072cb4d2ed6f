export function publicPathOf(prefix: string, logicalKey: string): string {
  return [prefix, ...logicalKey.split("/").map(encodeURIComponent)].join("/");
}

/** Clients differ in which characters they escape, so paths are compared decoded. */
export function logicalKeyOf(prefix: string, publicPath: string): string | undefined {
  if (!publicPath.startsWith(`${prefix}/`)) return undefined;
  try {
    return decodeURIComponent(publicPath.slice(prefix.length + 1));
  } catch {
    return undefined;
  }
}
