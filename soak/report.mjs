import { appendFileSync } from "node:fs";

const COLUMNS = ["answered", "refused", "cut off"];
const MOST_SHOWN = 40;

/** What happened in a soak: calls by load, faults, figures, and findings, which fail it. */
export function createReport(refusalsFile) {
  const startedAt = Date.now();
  const calls = new Map();
  const faults = new Map();
  const findings = new Map();
  const facts = [];
  const add = (tally, name) => tally.set(name, (tally.get(name) ?? 0) + 1);
  const say = (text) => console.error(`${((Date.now() - startedAt) / 1000).toFixed(1)} s  ${text}`);

  function count(load, column) {
    if (!calls.has(load)) calls.set(load, new Map());
    add(calls.get(load), column);
  }

  return {
    say,
    count,
    refusal(load, what, error) {
      count(load, "refused");
      appendFileSync(refusalsFile, `${what}: ${JSON.stringify(error)}\n`);
    },
    answered: (load) => calls.get(load)?.get("answered") ?? 0,
    fault: (name) => add(faults, name),
    fact: (text) => facts.push(text),
    finding(text) {
      if (!findings.has(text) && findings.size < MOST_SHOWN) say(`FINDING ${text}`);
      add(findings, text);
    },
    passed: () => findings.size === 0,
    print() {
      const row = (tally) => Object.fromEntries(COLUMNS.map((it) => [it, tally.get(it) ?? 0]));
      console.table(Object.fromEntries([...calls].map(([load, tally]) => [load, row(tally)])));
      console.log(`Faults: ${[...faults].map(([name, times]) => `${name} ${times}`).join(", ")}.`);
      for (const fact of facts) console.log(fact);
      for (const [text, times] of [...findings].slice(0, MOST_SHOWN)) {
        console.log(`FINDING (${times}x) ${text}`);
      }
      console.log(findings.size === 0 ? "Passed." : `Failed, with ${findings.size} findings.`);
    },
  };
}
