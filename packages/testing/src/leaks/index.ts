export { describeLeak, type Leak, type LeakKind } from "./leak.js";
export { callers, type Frame, framesIn } from "./stack.js";
export { type LeakTracker, type LeakTrackerOptions, trackLeaks } from "./tracker.js";
