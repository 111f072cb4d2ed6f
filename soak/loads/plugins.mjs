/** Reloads and reconfigures the plugin that all other loads are calling. */
export function plugins({ client, random, report }) {
  let saved = 0;
  let tried = 0;

  async function configure() {
    const read = await client.call("plugins.settings.get", { pluginId: "soak" });
    if (!read.ok) return;
    const setting = ++tried;
    const save = { pluginId: "soak", version: read.payload.version, value: { setting } };
    if (!(await client.call("plugins.settings.save", save)).ok) return;
    saved = setting;
    report.fault("plugin reconfigured");
  }

  async function reload() {
    const { ok } = await client.call("plugins.reload", { plugins: [{ pluginId: "soak" }] });
    if (ok) report.fault("plugin reloaded");
  }

  return {
    pauseMs: 1500,
    step: () => (random.chance(0.3) ? configure() : reload()),
    async *check() {
      const settings = new Set();
      for (const at of client.serving()) {
        settings.add((await client.insist("soak.setting", {}, { at })).setting);
        const { generations } = await client.insist("plugins.holds", {}, { at });
        const living = generations.filter(({ pluginId }) => pluginId === "soak").length;
        if (living !== 1) yield `${at.name} has ${living} generations of the plugin.`;
      }
      if (settings.size > 1) yield `The replicas' settings differ: ${[...settings].join(", ")}.`;
      if (Math.min(...settings) < saved) yield `The saved setting ${saved} was lost.`;
    },
  };
}
