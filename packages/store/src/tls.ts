/** Whether the code of a failed connection says that the server's certificate was not accepted. */
export function isAboutCertificate(code: unknown): boolean {
  return typeof code === "string" && /CERT|UNABLE_TO_VERIFY/.test(code);
}
