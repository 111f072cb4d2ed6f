import type { Socket } from "node:net";
import type { Client } from "pg";

const TICK_MS = 100;

/** The server has said nothing for too long. */
export class Silence extends Error {}

interface Wait {
  readonly patienceMs: number;
  silentMs: number;
  bytesRead: number;
}

export function socketOf(client: Client): Socket {
  return client.connection.stream as Socket;
}

/**
 * Cuts a connection that owes an answer and stays silent. It counts its own ticks, not the time,
 * so a blocked event loop is not taken for a hung server, and nor is a long answer.
 */
export class Watchdog {
  readonly #waits = new Map<Client, Wait>();
  readonly #timer = setInterval(() => this.#tick(), TICK_MS).unref();

  expect(client: Client, patienceMs: number): void {
    this.#waits.set(client, { patienceMs, silentMs: 0, bytesRead: -1 });
  }

  forget(client: Client): void {
    this.#waits.delete(client);
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #tick(): void {
    for (const [client, wait] of this.#waits) {
      const socket = socketOf(client);
      wait.silentMs = socket.bytesRead === wait.bytesRead ? wait.silentMs + TICK_MS : 0;
      wait.bytesRead = socket.bytesRead;
      if (wait.silentMs >= wait.patienceMs) {
        socket.destroy(new Silence(`no answer for ${wait.patienceMs} ms`));
      }
    }
  }
}
