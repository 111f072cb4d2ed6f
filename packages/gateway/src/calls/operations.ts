import {
  describeProblems,
  HoldfastError,
  type Operation,
  type Registry,
  schemaCheck,
  type SchemaCompiler,
  type SchemaProblem,
} from "@holdfast/registry-core";
import { invalidRequest } from "../errors.js";
import { methodSlot } from "./methods.js";

const PROBLEMS_NAMED = 10;

/** Every contract's operations, by name. They are read on first use, when all are set up. */
export class Operations {
  readonly #registry: Registry;
  readonly #checks = new Map<Operation, (params: unknown) => SchemaProblem[]>();
  #byName: Map<string, Operation> | undefined;
  #compiler: Promise<SchemaCompiler> | undefined;

  constructor(registry: Registry) {
    this.#registry = registry;
  }

  get(name: string): Operation | undefined {
    const operation = this.#table().get(name);
    return operation && !this.#isTaken(operation) ? operation : undefined;
  }

  all(): Operation[] {
    return [...this.#table().values()].filter((operation) => !this.#isTaken(operation));
  }

  async checkParams(operation: Operation, params: unknown): Promise<void> {
    // One shared promise, so that calls start in the order they came.
    this.#compiler ??= import("typebox/schema").then(({ Compile }) => Compile as SchemaCompiler);
    const compile = await this.#compiler;
    const check = this.#checks.get(operation) ?? schemaCheck(compile, operation.params);
    this.#checks.set(operation, check);

    const problems = check(params).slice(0, PROBLEMS_NAMED);
    if (problems.length === 0) return;
    throw invalidRequest(`${operation.name}: ${describeProblems("params", problems)}.`);
  }

  #isTaken({ name, yieldsToPlugins }: Operation): boolean {
    return yieldsToPlugins === true && this.#registry.lookup(methodSlot, name) !== undefined;
  }

  #table(): Map<string, Operation> {
    this.#byName ??= byName(this.#registry.operations());
    return this.#byName;
  }
}

function byName(operations: readonly Operation[]): Map<string, Operation> {
  const table = new Map<string, Operation>();
  for (const operation of operations) {
    if (table.has(operation.name)) {
      const problem = `The operation "${operation.name}" is offered twice.`;
      throw new HoldfastError("INVALID_CONTRACTS", problem, { remedy: "Rename one of the two." });
    }
    table.set(operation.name, operation);
  }
  return table;
}
