import { copyJson, HoldfastError } from "@holdfast/registry-core";
import type { Config, InstanceServices } from "../types/plugins.js";

interface Cell {
  read(this: void): Promise<{ value: Config; version: number }>;
  update(this: void, value: Config, expectedVersion: number): Promise<void>;
}

/** An instance's services, kept in memory. */
export async function servicesWith(secrets: Config, logged: string[]): Promise<InstanceServices> {
  const [secret, state] = [cell(secrets), cell({})];
  const sharp = await import("sharp").catch(() => undefined);
  return {
    images: {
      get sharp() {
        if (sharp) return sharp.default;
        throw new HoldfastError("SHARP_MISSING", 'This storage needs the package "sharp".');
      },
    },
    log: (event) => void logged.push(event),
    readSecrets: secret.read,
    updateSecrets: secret.update,
    readState: state.read,
    updateState: state.update,
  };
}

function cell(initial: Config): Cell {
  let current = { value: copyJson(initial), version: 1 };
  return {
    read: async () => copyJson(current),
    async update(value, expectedVersion) {
      if (expectedVersion !== current.version) {
        throw new HoldfastError("CONFLICT", "The value has changed since it was read.");
      }
      current = { value: copyJson(value), version: expectedVersion + 1 };
    },
  };
}
