// npm runs `prepare` for `npm ci` and `npx holdfast` too, and twice for an install from git.
// Only the first of those two runs has this variable, and only it has anything to do.
if (process.env._PACOTE_NO_PREPARE_) {
  const { completeCommand, packWorkspaces } = await import("./packaging/tarballs.mjs");
  const { build } = await import("./setup.mjs");
  const { root } = await import("./workspace.mjs");
  build();
  completeCommand(root, packWorkspaces());
}
