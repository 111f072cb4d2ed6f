/** Speech, and image tasks whose files every replica serves. */
export function media({ client, random }) {
  const started = new Map();
  let last = 0;

  async function generate() {
    const prompt = `picture-${++last}`;
    const args = { prompt, model: "soak/caption", detach: true };
    const { ok, payload } = await client.invoke({ name: "image_generate", args });
    if (ok) started.set(payload.output.details.taskId, prompt);
  }

  const speak = () => client.call("tts.speak", { text: "Hello.", provider: "soak" });

  return {
    pauseMs: 500,
    step: () => (random.chance(0.5) ? generate() : speak()),
    async *check() {
      let succeeded = 0;
      for (const [taskId, prompt] of started) {
        const { status, files } = await client.insist("media.tasks.get", { taskId });
        if (status === "running") yield `The task for ${prompt} is still running.`;
        if (status !== "succeeded") continue;
        succeeded++;
        const { pathname, search } = new URL(files[0].url, "http://localhost");
        const { payload } = await client.http(pathname + search, { token: false });
        if (!payload?.text.includes(`>${prompt}<`)) yield `The file of ${prompt} was lost.`;
      }
      if (succeeded === 0) yield "No image was made.";
    },
  };
}
