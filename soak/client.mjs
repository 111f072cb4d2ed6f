import { setTimeout as sleep } from "node:timers/promises";

const ANSWER_MS = 60_000;
const RETRY_MS = 250;

/**
 * One load's way to the replicas, as through a load balancer with no sticky sessions. An outcome is
 * `{ok, payload, error, life}`. A failure is a finding, unless its replica was being ended, or it is
 * retryable and the call needs the store, or the load `expects` it.
 */
export function createClient({ load, deployment, random, report }) {
  const serving = () => deployment.replicas.flatMap(({ life }) => life ?? []);

  /** A replica, and another than `but` if there is one. */
  function pick(but) {
    const others = serving().filter((life) => life !== but);
    return random.pick(others.length > 0 ? others : serving());
  }

  async function judged(what, send, { at = pick(), needsStore = true, expects } = {}) {
    const late = new AbortController();
    const silence = sleep(ANSWER_MS, { ok: false, error: "no answer" }, { signal: late.signal });
    const outcome = await Promise.race([send(at), silence]).finally(() => late.abort());
    const { ok, error } = outcome;
    if (ok) report.count(load, "answered");
    else if (at.ending) report.count(load, "cut off");
    else if ((needsStore && error.retryable) || expects?.(error)) report.refusal(load, what, error);
    else report.finding(`${what} failed: ${JSON.stringify(error)}`);
    return { ...outcome, life: at };
  }

  const call = (method, params, options) =>
    judged(method, (life) => life.request(method, params), options);

  /** The payload of `http` is `{status, headers, text}`. `token: false` sends none. */
  const http = (path, { token = true, headers, ...init } = {}, options = {}) => {
    const authorization = token ? { authorization: `Bearer ${deployment.token}` } : {};
    const request = { ...init, headers: { ...authorization, ...headers } };
    const what = `${init.method ?? "GET"} ${path.split("/", 4).join("/")}`;
    return judged(what, ({ url }) => fetchOutcome(new URL(path, url), request), options);
  };

  /** A tool's failure is an answer of `tools.invoke`, which this turns into the outcome's. */
  const invoke = (params, options) =>
    judged(
      `The tool ${params.name}`,
      async (life) => {
        const outcome = await life.request("tools.invoke", params);
        return outcome.payload?.ok === false ? outcome.payload : outcome;
      },
      options,
    );

  /** Repeats a call that is safe to repeat until it is answered, and gives the payload. */
  async function insist(method, params, options) {
    const deadline = Date.now() + ANSWER_MS;
    for (;;) {
      const { ok, payload, error } = await call(method, params, options);
      if (ok) return payload;
      if (Date.now() > deadline) throw new Error(`${method} fails: ${JSON.stringify(error)}`);
      await sleep(RETRY_MS);
    }
  }

  return { serving, pick, call, http, invoke, insist };
}

async function fetchOutcome(url, request) {
  try {
    const response = await fetch(url, request);
    const { status, headers } = response;
    const text = await response.text();
    if (response.ok) return { ok: true, payload: { status, headers, text } };
    return { ok: false, error: { status, text, retryable: status === 503 } };
  } catch (error) {
    return { ok: false, error: String(error.cause ?? error) };
  }
}
