import { app } from "../../app.js";
import { CallError, disconnected, type Failure } from "../../gateway/protocol.js";

/** One workspace's REST routes. Previews have no gateway methods. */
export class PreviewsClient {
  readonly workspace: string;

  constructor(workspace: string) {
    this.workspace = workspace;
  }

  get<T>(route: string, query: Record<string, string> = {}): Promise<T> {
    return this.#request(route, query, {});
  }

  post<T>(route: string, input: object): Promise<T> {
    const headers = { "content-type": "application/json" };
    return this.#request(route, {}, { method: "POST", headers, body: JSON.stringify(input) });
  }

  async #request<T>(route: string, query: Record<string, string>, init: RequestInit): Promise<T> {
    const search = new URLSearchParams({ ...query, workspace: this.workspace });
    const path = `${app.gateway.hello?.previewsPath}/${route}?${search}`;
    const response = await app.gateway.fetch(path, init).catch(() => {
      throw disconnected();
    });
    const answer: unknown = await response.json().catch(() => undefined);
    if (response.ok && answer !== undefined) return answer as T;
    const message = `A proxy or a plugin's route answered for the host (HTTP ${response.status}).`;
    throw new CallError((answer as { error?: Failure })?.error ?? { code: "FAILED", message });
  }
}
