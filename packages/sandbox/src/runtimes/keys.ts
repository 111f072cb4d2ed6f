export const ROWS = "sandbox/runtimes/";
/** Private copies whose runtime was removed by a replica that could not reach them. */
export const LEFT_COPIES = "sandbox/left-copies/";

/** Asks the replicas to remove a runtime, if it is on their machine. */
export const REMOVAL_TOPIC = "sandbox.remove";
