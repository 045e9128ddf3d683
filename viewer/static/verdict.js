// The verdict on the front page.

import { fill, html } from "./dom.js";
import { readVerdict } from "./server.js";

const WAIT = "The verdict comes when the runs end, since watching it would invite a false one.";

export class Verdict {
  root = html("div.verdicts");
  #version;

  /** It does not hold the page up: a large table takes seconds to judge. */
  async update({ connected, version }) {
    const wanted = connected ? "live" : version;
    if (this.#version === wanted) return;
    this.#version = wanted;
    const shown = connected
      ? html("p.quiet", {}, WAIT)
      : await readVerdict().then(sentences, (error) => html("p.quiet", {}, error.message));
    if (this.#version === wanted) fill(this.root, shown);
  }
}

const sentences = ({ arms, notes }) => [
  arms.map(({ verdict, models, why }) =>
    html(
      "div.card",
      {},
      html("p", {}, verdict),
      [models, why].filter(Boolean).map((more) => html("p.quiet", {}, more)),
    ),
  ),
  notes.map((note) => html("small", {}, note)),
];
