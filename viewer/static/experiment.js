// The folder's listing and the latest pulse, put together as pairs of runs.

import { href } from "./route.js";

const byName = new Intl.Collator("en", { numeric: true }).compare;

export class Experiment {
  constructor(listing, pulse) {
    this.name = listing.name;
    this.problems = listing.problems;
    this.pulse = pulse;
    this.tries = listing.tries.map((row) => asRun(row, pulse));
    this.voided = this.tries.filter((run) => run.voided);
    this.arms = [...new Set(this.tries.map((run) => run.arm))].sort(
      (a, b) => (b === "direct") - (a === "direct") || byName(a, b),
    );
    /** By name. A try that is under way takes the place of the `error` that it repeats. */
    this.pairs = new Map();
    for (const run of this.tries.toSorted((a, b) => byName(a.pair, b.pair))) {
      if (!this.pairs.has(run.pair)) this.pairs.set(run.pair, { ...run, runs: new Map() });
      if (!run.voided) this.pairs.get(run.pair).runs.set(run.arm, run);
    }
  }

  run(file) {
    const run = this.tries.find((each) => each.file === file);
    if (!run) throw new Error("This experiment has no such run.");
    return run;
  }

  /** A pair's runs, the baseline first. */
  runsOf(name) {
    const pair = this.pairs.get(name);
    if (!pair) throw new Error("This experiment has no such pair.");
    return this.arms.flatMap((arm) => pair.runs.get(arm) ?? []);
  }
}

function asRun(row, pulse) {
  const live = pulse.live[row.file];
  const running = Boolean(live) || (pulse.connected && row.status === "unfinished");
  return {
    ...row,
    pair: `${row.suite}/${row.task}/${row.epoch}`,
    link: row.file ? href({ run: row.file }) : null,
    status: running ? "running" : row.status,
    assisted: row.assisted === "true",
    seconds: Number(row.seconds),
    tokens: Number(row.total_tokens),
    cost: row.cost_usd ? Number(row.cost_usd) : null,
    heeds: [],
    ...live,
    /** Changes whenever the run's file may have. */
    version: `${pulse.version} ${live?.seconds}`,
  };
}
