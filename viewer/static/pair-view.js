// A pair's arms side by side, with their timelines on one scale.

import { Account } from "./account.js";
import { fill, html } from "./dom.js";
import { plural } from "./format.js";
import { href } from "./route.js";
import { figures, status } from "./run-summary.js";
import { timeline } from "./timeline.js";

const KEY =
  "Every arm's sessions, slot by slot, on one time scale. Orange underlines the critical path.";

export class PairView {
  root = html("div.sheet");
  #name;
  #accounts = new Map();

  constructor(name) {
    this.#name = name;
  }

  async update(experiment) {
    const runs = experiment.runsOf(this.#name);
    for (const run of runs.filter((each) => each.file)) {
      this.#accounts.set(run.file, await Account.of(run, this.#accounts.get(run.file)));
    }
    const longest = Math.max(...runs.map((run) => run.seconds));
    fill(
      this.root,
      html("h1", {}, experiment.pairs.get(this.#name).task),
      html("p.quiet", {}, KEY),
      html(
        "div.side-by-side",
        {},
        runs.map((run) => arm(run, this.#accounts.get(run.file), longest)),
      ),
    );
  }
}

function arm(run, account, longest) {
  const counts = account && [
    plural(account.sessions.length, "session"),
    plural(account.facts.length - 2, "fact"),
    plural(account.intents.length, "intent"),
    plural(account.log.filter((event) => event.kind === "answer").length, "answer"),
  ];
  const linkTo = (select) => href({ run: run.file, select });
  return html(
    "section.card",
    {},
    html(
      "header",
      {},
      html("h2", {}, html("a", { href: run.link }, run.arm)),
      status(run),
      figures(run),
    ),
    html("p.quiet", {}, counts?.join(" · ") ?? "This run left no graph file."),
    account && timeline(account, { seconds: longest, linkTo }),
  );
}
