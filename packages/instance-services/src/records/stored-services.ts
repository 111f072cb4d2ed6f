import {
  copyJson,
  HoldfastError,
  isPlainObject,
  type JsonLimits,
  jsonProblem,
  type Logger,
  type Vault,
} from "@holdfast/registry-core";
import { logEvent, type Speaker } from "../calls/reporting.js";
import { SECRETS_LIMITS, STATE_LIMITS } from "../limits.js";
import type { Config, StoredServices, Versioned } from "../types/services.js";
import { type Cell, secretsCell, stateCell, type Storage } from "./cells.js";
import type { Owner } from "./format.js";

export function storedServices(
  storage: Storage,
  owner: Owner,
  { instanceId, masker }: Speaker,
  logger: Logger,
): StoredServices {
  const state = accessTo(stateCell(storage, owner), storage.vault, "state", STATE_LIMITS);
  const secrets = accessTo(secretsCell(storage, owner), storage.vault, "secrets", SECRETS_LIMITS);
  return {
    log: (event) => logEvent(logger.info, masker, event, { instanceId }),
    readState: state.read,
    updateState: state.update,
    async readSecrets() {
      const read = await secrets.read();
      masker.learn(read.value);
      return read;
    },
    async updateSecrets(value, expectedVersion) {
      // A token that loses a conflict is a secret all the same.
      if (!jsonProblem(value, SECRETS_LIMITS)) masker.learn(value);
      await secrets.update(value, expectedVersion);
    },
  };
}

interface Access {
  read: () => Promise<Versioned>;
  update: (value: Config, expectedVersion: number) => Promise<void>;
}

function accessTo(cell: Cell, vault: Vault, what: string, limits: JsonLimits): Access {
  // The calls that outlast their instance's deletion go on with this, and store nothing.
  let lastSeen: Versioned = { value: {}, version: 1 };

  async function read(): Promise<Versioned> {
    const reading = await cell.read();
    const current = reading ? { value: await reading.open(), version: reading.version } : lastSeen;
    lastSeen = current;
    return copyJson(current);
  }

  async function update(value: Config, expectedVersion: number): Promise<void> {
    const problem = isPlainObject(value) ? jsonProblem(value, limits) : "is not a plain object";
    if (problem) throw new HoldfastError("INVALID_INPUT", `The value for the ${what} ${problem}.`);
    const next = { value: copyJson(value), version: expectedVersion + 1 };

    // A commit also fails when only the config was saved, which is no conflict for the state.
    for (;;) {
      const reading = await cell.read();
      const { version } = reading ?? lastSeen;
      if (version !== expectedVersion) throw conflict(what, version);
      if (reading && !(await vault.commit(reading.checks, cell.writes(next))).ok) continue;
      lastSeen = next;
      return;
    }
  }

  return { read, update };
}

function conflict(what: string, version: number): HoldfastError {
  return new HoldfastError("CONFLICT", `The version of the ${what} is now ${version}.`, {
    remedy: "Read again, and recompute the change.",
  });
}
