/** Counters in plugin state and in instance state, and blobs. */
export function state({ client, random }) {
  const counters = {
    count: { acknowledged: 0, unknown: 0 },
    swap: { acknowledged: 0, unknown: 0 },
  };
  const blobs = [];
  let lastBlob = 0;

  async function increment(name) {
    const { ok, payload } = await client.call(`soak.${name}`);
    if (!ok) counters[name].unknown++;
    else if (payload.swapped !== false) counters[name].acknowledged++;
  }

  async function putBlob() {
    const key = `blob-${++lastBlob}`;
    if ((await client.call("soak.putBlob", { key })).ok) blobs.push(key);
  }

  return {
    workers: 2,
    pauseMs: 100,
    step: () => (random.chance(0.05) ? putBlob() : increment(random.pick(["count", "swap"]))),
    async *check() {
      const totals = await client.insist("soak.totals");
      for (const [name, { acknowledged, unknown }] of Object.entries(counters)) {
        if (totals[name] >= acknowledged && totals[name] <= acknowledged + unknown) continue;
        yield `${name} is ${totals[name]}, after ${acknowledged} updates and ${unknown} in doubt.`;
      }
      for (const key of blobs) {
        if ((await client.insist("soak.getBlob", { key })).text !== key) yield `${key} was lost.`;
      }
    },
  };
}
