export { type ManualClock, manualClock } from "./clock.js";
