const contentOf = (name) => `${name}\n`.repeat(2000);

/** Uploads with post-save work, read from another replica; some are deleted. */
export function files({ client, random, report, deployment }) {
  const kept = [];
  const deleted = new Set();
  let last = 0;

  async function upload() {
    const name = `upload-${++last}.txt`;
    const body = new FormData();
    body.set("file", new Blob([contentOf(name)]), name);
    const sent = await client.http("/api/files", { method: "POST", body });
    if (!sent.ok) return;
    const file = JSON.parse(sent.payload.text);
    kept.push(file.id);
    if ((await isWhole(file, client.pick(sent.life))) === false) {
      report.finding(`${name} was read with other bytes.`);
    }
  }

  async function isWhole({ url, originalName }, at) {
    const path = new URL(url, "http://localhost").pathname;
    const { ok, payload } = await client.http(path, {}, { at });
    return ok ? payload.text === contentOf(originalName) : undefined;
  }

  async function remove() {
    const [id] = kept.splice(random.between(0, kept.length - 1), 1);
    if ((await client.call("files.delete", { id })).ok) deleted.add(id);
  }

  async function listAll() {
    const listed = [];
    let page;
    do {
      page = await client.insist("files.list", { limit: 100, cursor: page?.cursor });
      listed.push(...page.files);
    } while (page.cursor);
    return listed;
  }

  return {
    pauseMs: 300,
    step: () => (kept.length > 0 && random.chance(0.25) ? remove() : upload()),
    async *check() {
      const listed = await listAll();
      const ids = new Set(listed.map(({ id }) => id));
      for (const id of kept) if (!ids.has(id)) yield `The upload ${id} was lost.`;
      for (const file of listed) {
        const { originalName, processing } = file;
        if (deleted.has(file.id)) yield `${originalName} is back after its deletion.`;
        if (processing.status !== "done") yield `${originalName} is ${processing.status}.`;
        if (!(await isWhole(file))) yield `${originalName} cannot be read whole.`;
      }
      const objects = await deployment.objectsIn("uploads");
      if (objects.length !== listed.length) {
        yield `The bucket has ${objects.length} uploads for ${listed.length} files.`;
      }
    },
    summarise: () => report.fact(`${kept.length} uploads were kept and ${deleted.size} deleted.`),
  };
}
