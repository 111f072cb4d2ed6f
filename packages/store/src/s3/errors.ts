import { HoldfastError, isHoldfastError, valueAt } from "@holdfast/registry-core";
import { isAboutCertificate } from "../tls.js";
import type { S3Settings } from "./options.js";
import type { Answers } from "./xml.js";

const PASSING = ["InternalError", "SlowDown", "RequestTimeout", "ConditionalRequestConflict"];
const WRONG_REGION = ["AuthorizationHeaderMalformed", "PermanentRedirect"];
const DENIALS: Readonly<Record<string, string>> = {
  InvalidAccessKeyId: "Check accessKeyId.",
  SignatureDoesNotMatch: "Check secretAccessKey.",
  RequestTimeTooSkewed: "Set this machine's clock.",
};

function nameOf({ bucket, bucketUrl }: S3Settings): string {
  return `The S3 bucket "${bucket}" at ${new URL(bucketUrl).origin}`;
}

/** Of the server's answer it quotes only the code, since the rest may repeat the signed request. */
export function refusal(
  settings: S3Settings,
  status: number,
  answer: Answers["Error"] = {},
): HoldfastError {
  const reason = /^[a-z]{1,64}$/i.exec(answer.Code ?? "")?.[0] ?? `status ${status}`;
  const error = (code: string, problem: string, remedy?: string): HoldfastError =>
    new HoldfastError(code, `${nameOf(settings)} ${problem} (${reason}).`, {
      remedy,
      retryable: code === "S3_UNAVAILABLE",
      details: { status, reason },
    });

  if (reason === "NoSuchBucket") {
    return error("S3_NO_BUCKET", "does not exist", "Create it, or correct its name.");
  }
  if (status === 401 || status === 403) {
    const remedy = DENIALS[reason] ?? "The key must be able to list, get, put and delete objects.";
    return error("S3_ACCESS_DENIED", "refused the key", remedy);
  }
  if (WRONG_REGION.includes(reason) || (status >= 300 && status < 400)) {
    return error("S3_WRONG_REGION", "is elsewhere", "Check endpoint and region.");
  }
  if (status === 429 || (status >= 500 && status !== 501) || PASSING.includes(reason)) {
    return error("S3_UNAVAILABLE", "cannot serve now");
  }
  return error("S3_FAILED", "refused a request");
}

export function unreachable(settings: S3Settings, cause: unknown): HoldfastError {
  const code = valueAt(cause, "cause.code");
  const reason = typeof code === "string" ? code : "no connection";
  return new HoldfastError("S3_UNAVAILABLE", `${nameOf(settings)} cannot be reached (${reason}).`, {
    remedy: isAboutCertificate(code)
      ? "Check the server's certificate. To trust your own CA, set NODE_EXTRA_CA_CERTS to its file."
      : "Check endpoint, and that the server is running.",
    retryable: true,
  });
}

export function silent(settings: S3Settings, ms: number): HoldfastError {
  const problem = `${nameOf(settings)} did not answer in ${ms} ms.`;
  return new HoldfastError("S3_TIMEOUT", problem, { retryable: true });
}

export function notS3(settings: S3Settings): HoldfastError {
  return new HoldfastError("S3_FAILED", `${nameOf(settings)} did not answer as S3 does.`, {
    remedy: "Check that endpoint has the port of the S3 API, not that of a console.",
  });
}

/** Gives `undefined` where the server refused with this status, unless the bucket is gone. */
export async function unless<T>(status: number, request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isHoldfastError(error, "S3_FAILED") && error.details?.status === status) return undefined;
    throw error;
  }
}
