const WIDGET = { sessionKey: "main", name: "soak" };

/** A widget is saved on one replica, and its ticket opens the frame on another. */
export function board({ client, report }) {
  let saved = 0;
  let tried = 0;
  let opened = 0;

  return {
    pauseMs: 600,
    async step() {
      const source = String(++tried);
      const content = { kind: "registered", contentKind: "soak", source };
      const put = await client.call("board.widget.put", { ...WIDGET, content });
      if (!put.ok) return;
      saved = tried;
      const read = await client.call("board.get", { sessionKey: WIDGET.sessionKey });
      if (!read.ok) return;
      const [{ frameUrl }] = read.payload.widgets;
      // A reload of the plugin voids its tickets.
      const options = { at: client.pick(read.life), expects: ({ status }) => status === 401 };
      const frame = await client.http(frameUrl, { token: false }, options);
      if (!frame.ok) return;
      opened++;
      if (!frame.payload.text.includes(`<p>${source}</p>`)) report.finding("A frame was stale.");
    },
    async *check() {
      const { source } = await client.insist("board.widget.get", {
        ...WIDGET,
        includeSource: true,
      });
      if (Number(source) < saved) yield `The widget's revision ${saved} was lost.`;
      if (opened < saved / 4) yield `Only ${opened} of ${saved} tickets worked on another replica.`;
    },
  };
}
