import {
  copyJson,
  HoldfastError,
  type Json,
  type MaybePromise,
  type Registry,
  type ReplicaReply,
  type Replicas,
} from "@holdfast/registry-core";
import {
  APPROVAL_REQUESTED,
  APPROVAL_RESOLVED,
  type Approvals,
  assertMayAnswer,
  canonicalId,
  notFound,
  type PendingApproval,
  resolvedEvent,
} from "./pending.js";
import type { ApprovalDecision } from "./types.js";

const OPENED = "approvals.opened";
const CLOSED = "approvals.closed";
const CATCH_UP = "approvals.catch-up";
const RESOLVE = "approvals.resolve";
const CATCH_UP_MS = 2000;

/** The approvals that clients see and answer. */
export interface ApprovalDesk {
  list(): MaybePromise<PendingApproval[]>;
  resolve(id: string, decision: ApprovalDecision): MaybePromise<void>;
}

type Decided = { id: string; decision: ApprovalDecision };

/**
 * The approvals of all replicas. Each is decided by the replica whose call waits for it, so the
 * first decision to arrive there stands. The others keep copies, to show and to withdraw.
 */
export class SharedApprovals implements ApprovalDesk {
  readonly #registry: Registry;
  readonly #replicas: Replicas;
  readonly #own: Approvals;
  readonly #copies = new Map<string, { approval: PendingApproval; owner: string }>();

  constructor(registry: Registry, replicas: Replicas, own: Approvals) {
    this.#registry = registry;
    this.#replicas = replicas;
    this.#own = own;

    registry.onBroadcast(({ event, payload, local }) => {
      if (local) return;
      if (event === APPROVAL_REQUESTED) replicas.publish(OPENED, payload as Json);
      if (event === APPROVAL_RESOLVED) replicas.publish(CLOSED, (payload as Decided).id);
    });
    replicas.subscribe(OPENED, (approval, owner) => {
      this.#keep(approval as unknown as PendingApproval, owner);
    });
    replicas.subscribe(CLOSED, (id) => void this.#copies.delete(id as string));
    replicas.onLeave((owner) => this.#withdrawAllOf(owner));
    replicas.answer(CATCH_UP, (known) => this.#announceAllBut(new Set(known as string[])));
    replicas.answer(RESOLVE, (decided) => {
      const { id, decision } = decided as Decided;
      own.resolve(id, decision);
      return null;
    });
  }

  async list(): Promise<PendingApproval[]> {
    // While the store is down, this replica's own can still be answered, so they must be shown.
    await this.#catchUp().catch(() => undefined);
    this.#dropExpired();
    const others = [...this.#copies.values()].map(({ approval }) => copyJson(approval));
    return [...this.#own.list(), ...others].sort((a, b) => a.createdAtMs - b.createdAtMs);
  }

  async resolve(given: string, decision: ApprovalDecision): Promise<void> {
    const id = canonicalId(given);
    if (this.#own.has(id)) return this.#own.resolve(id, decision);
    const replies = this.#copies.has(id) ? [] : await this.#catchUp();
    const copy = this.#copies.get(id);
    if (!copy) throw replies.every(({ ok }) => ok) ? notFound(given) : unanswered();

    assertMayAnswer(copy.approval, decision);
    const [reply] = await this.#replicas.ask(RESOLVE, { id, decision }, { to: copy.owner });
    if (reply?.ok) return;
    throw reply?.code === "APPROVAL_NOT_FOUND" ? notFound(given) : unanswered();
  }

  async #catchUp(): Promise<ReplicaReply[]> {
    const known = [...this.#copies.keys()];
    const replies = await this.#replicas.ask(CATCH_UP, known, { timeoutMs: CATCH_UP_MS });
    for (const reply of replies) {
      if (!reply.ok) continue;
      const waiting = new Set(reply.value as string[]);
      for (const id of known) {
        if (this.#copies.get(id)?.owner === reply.from && !waiting.has(id)) this.#copies.delete(id);
      }
    }
    return replies;
  }

  /** As messages and not in the reply, so that each keeps its place before the news of its end. */
  #announceAllBut(known: ReadonlySet<string>): string[] {
    const waiting = this.#own.list();
    for (const approval of waiting) {
      if (!known.has(approval.id)) this.#replicas.publish(OPENED, approval as unknown as Json);
    }
    return waiting.map(({ id }) => id);
  }

  #keep(approval: PendingApproval, owner: string): void {
    this.#dropExpired();
    this.#copies.set(approval.id, { approval, owner });
  }

  /** The news of an approval's end can be lost in a long outage. */
  #dropExpired(): void {
    const now = this.#registry.clock.now();
    for (const [id, { approval }] of this.#copies) {
      if (approval.expiresAtMs < now) this.#copies.delete(id);
    }
  }

  /** Every replica that is left tells its own clients. */
  #withdrawAllOf(gone: string): void {
    const now = this.#registry.clock.now();
    for (const [id, { approval, owner }] of this.#copies) {
      if (owner !== gone) continue;
      this.#copies.delete(id);
      this.#registry.broadcast({ ...resolvedEvent(approval, "cancelled", now), local: true });
    }
  }
}

function unanswered(): HoldfastError {
  return new HoldfastError("REPLICA_SILENT", "A replica that may have the approval is silent.", {
    retryable: true,
    remedy: "List the pending approvals, and answer again if it is still among them.",
  });
}
