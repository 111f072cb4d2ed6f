const WITHOUT_STORE = { needsStore: false };

/** Calls that must never fail: a method, a link reader, and a tab by another's grant. */
export function storeless({ client, random, report }) {
  async function openTab() {
    const path = "/__openclaw__/frame-grant?plugin=soak&id=tab";
    const grant = await client.http(path, { method: "POST" }, WITHOUT_STORE);
    if (!grant.ok) return;
    const [cookie] = grant.payload.headers.getSetCookie()[0].split(";");
    const elsewhere = { ...WITHOUT_STORE, at: client.pick(grant.life) };
    const tab = await client.http("/soak-tab", { token: false, headers: { cookie } }, elsewhere);
    if (tab.ok && tab.payload.text !== "tab") report.finding("A tab had the wrong content.");
  }

  const calls = [
    () => client.call("soak.work", {}, WITHOUT_STORE),
    () => client.call("soak.link", { url: "https://soak.example/1" }, WITHOUT_STORE),
    () => client.call("plugins.uiDescriptors", {}, WITHOUT_STORE),
    openTab,
  ];
  return { workers: 4, pauseMs: 20, step: () => random.pick(calls)() };
}
