import type { AgentEvent, AgentHooksApi } from "@holdfast/agent-hooks/plugin";

type Events = AgentHooksApi["agent"]["events"];
export type OnAgentEvent = (listener: (event: AgentEvent) => unknown) => () => void;

/** Each listener is a subscription, so it is added in `register` and ends with the generation. */
export function onAgentEventFor(events: Events): OnAgentEvent {
  let count = 0;
  return (listener) => {
    let isListening = true;
    events.registerAgentEventSubscription({
      id: `onAgentEvent ${++count}`,
      handle: (event) => (isListening ? listener(event) : undefined),
    });
    return () => {
      isListening = false;
    };
  };
}
