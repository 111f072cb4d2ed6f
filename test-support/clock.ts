export { type ManualClock, manualClock } from "@holdfast/testing/clock";
