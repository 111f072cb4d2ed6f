// A load has `step`, which its `workers` repeat with about `pauseMs` between. It may have `prepare`
// and `finish`, before and after all steps; `check`, which yields whatever is wrong in the end;
// and `summarise`.
export { approvals } from "./approvals.mjs";
export { board } from "./board.mjs";
export { chat } from "./chat.mjs";
export { files } from "./files.mjs";
export { media } from "./media.mjs";
export { plugins } from "./plugins.mjs";
export { previews } from "./previews.mjs";
export { sandbox } from "./sandbox.mjs";
export { schedule } from "./schedule.mjs";
export { state } from "./state.mjs";
export { storeless } from "./storeless.mjs";
