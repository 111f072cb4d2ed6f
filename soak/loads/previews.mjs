import { createHmac, randomUUID } from "node:crypto";

const ROUTE = "/api/v1/acp/previews";
const FORKS = "SELECT datname AS name FROM pg_database WHERE datname LIKE 'holdfast\\_fork\\_%'";
const LOGINS = "SELECT rolname AS name FROM pg_roles WHERE rolname LIKE 'holdfast\\_fork\\_%'";
export const REPO = "acme/shop";
const MOST_OPEN = 3;

/** Pull requests that open by webhook or by two racing REST calls, and close later. */
export function previews({ client, random, deployment }) {
  const open = [];
  const closed = [];
  let last = 0;

  function deliver(action, number) {
    const repository = { full_name: REPO };
    const pullRequest = { updated_at: new Date().toISOString(), head: { repo: repository } };
    const body = JSON.stringify({ action, number, repository, pull_request: pullRequest });
    const signature = createHmac("sha256", deployment.webhookSecret).update(body).digest("hex");
    const headers = {
      "x-github-event": "pull_request",
      "x-github-delivery": randomUUID(),
      "x-hub-signature-256": `sha256=${signature}`,
    };
    return client.http(`${ROUTE}/github`, { method: "POST", token: false, headers, body });
  }

  function openByRest(number) {
    const body = JSON.stringify({ repo: REPO, number, sourceYardId: "shop", redact: ["email"] });
    // The source is on the server that is restarted.
    const expects = ({ status }) => status === 502;
    return client.http(`${ROUTE}/open`, { method: "POST", body }, { expects });
  }

  async function openNext() {
    const number = ++last;
    const attempts = random.chance(0.5)
      ? [deliver("opened", number)]
      : [openByRest(number), openByRest(number)];
    open.push({ number, acknowledged: (await Promise.all(attempts)).some(({ ok }) => ok) });
  }

  async function closeOldest() {
    const [{ number }] = open;
    open[0].acknowledged = false;
    if (!(await deliver("closed", number)).ok) return;
    open.shift();
    closed.push(number);
  }

  return {
    pauseMs: 2000,
    step: () => (open.length < MOST_OPEN ? openNext() : closeOldest()),
    async *check() {
      await client.http(`${ROUTE}/sweep`, { method: "POST", body: "{}" });
      const { payload } = await client.http(`${ROUTE}/list`);
      const live = JSON.parse(payload.text)
        .previews.filter(({ state }) => state === "live")
        .map(({ number }) => number);
      for (const { number, acknowledged } of open) {
        if (acknowledged && !live.includes(number)) yield `The preview of #${number} was lost.`;
      }
      for (const number of closed) {
        if (live.includes(number)) yield `The preview of #${number} outlived its closing.`;
      }
      for (const query of [FORKS, LOGINS]) {
        const names = (await deployment.query(query)).map(({ name }) => name);
        if (names.length === live.length) continue;
        yield `${live.length} previews have these databases or logins: ${names.join(", ")}.`;
      }
    },
  };
}
