// The front page: the verdict, a row for each pair and a column for each arm, and voided tries.

import { fill, html } from "./dom.js";
import { dollars, plural, tokens } from "./format.js";
import { href } from "./route.js";
import { figures, status } from "./run-summary.js";
import { Verdict } from "./verdict.js";

export class PairsView {
  root = html("div.sheet");
  #verdict = new Verdict();
  #shown;

  update(experiment) {
    const now = JSON.stringify(experiment.pulse);
    if (this.#shown === now) return;
    this.#shown = now;
    if (!experiment.tries.length) return fill(this.root, nothingYet());
    fill(this.root, this.#verdict.root, overview(experiment));
    this.#verdict.update(experiment.pulse);
  }
}

const nothingYet = () =>
  html("div.empty", {}, html("h1", {}, "No runs yet"), "Each will appear here as it starts.");

function overview({ pairs, arms, tries, voided }) {
  const all = [...pairs.values()];
  const runsOf = (arm) => all.flatMap((pair) => pair.runs.get(arm) ?? []);
  return [
    html("h1", {}, plural(pairs.size, "pair")),
    html(
      "p.quiet",
      {},
      `Spent in all: ${spending(tries)}. Open a task to see its arms side by side.`,
    ),
    table(
      ["Task", ...arms.map((arm) => [arm, html("small", {}, totals(runsOf(arm)))])],
      all.map((pair) => [task(pair), arms.map((arm) => cell(pair.runs.get(arm), pair))]),
    ),
    voided.length > 0 && [
      html("h2", {}, "Voided tries"),
      html(
        "p.quiet",
        {},
        "Interrupted, or failed on our side and made again. They are not scored.",
      ),
      table(
        ["Task", "Arm", "Try"],
        voided.map((run) => [task(run), html("td", {}, run.arm), cell(run)]),
      ),
    ],
  ];
}

const table = (headings, rows) =>
  html(
    "div.card.scrolls",
    {},
    html(
      "table",
      {},
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          headings.map((each) => html("th", { scope: "col" }, each)),
        ),
      ),
      html(
        "tbody",
        {},
        rows.map((cells) => html("tr", {}, cells)),
      ),
    ),
  );

const task = (run) =>
  html(
    "th",
    { scope: "row" },
    html("a", { href: href({ pair: run.pair }) }, run.task),
    html("small", {}, `${run.suite}, epoch ${run.epoch}`),
  );

function cell(run, pair) {
  if (!run) return html("td.quiet", {}, "not run yet");
  const longest = pair && Math.max(...[...pair.runs.values()].map((each) => each.seconds));
  const bar = pair && html("progress", { value: run.seconds, max: longest, "aria-hidden": true });
  return html("td", {}, html("a.result", { href: run.link }, status(run), figures(run), bar));
}

function totals(runs) {
  const scored = runs.filter((run) => ["solved", "unsolved", "timeout"].includes(run.status));
  const unaided = scored.filter((run) => !run.assisted);
  const solved = unaided.filter((run) => run.status === "solved");
  const assisted = scored.length - unaided.length;
  return `${solved.length} of ${unaided.length} solved${assisted ? `, ${assisted} more assisted` : ""}`;
}

function spending(runs) {
  const sum = (name) => runs.reduce((total, run) => total + run[name], 0);
  const priced = runs.some((run) => run.cost !== null);
  return tokens(sum("tokens")) + (priced ? `, ${dollars(sum("cost"))}` : "");
}
