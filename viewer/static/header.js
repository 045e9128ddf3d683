// The bar at the top: where this is, and what kind of numbers it shows.

import { html } from "./dom.js";
import { href } from "./route.js";

export function header(experiment, place) {
  const { connected, waiting } = experiment.pulse;
  const run = experiment.tries.find((each) => place.run && each.file === place.run);
  const pair = experiment.pairs.get(run?.pair ?? place.pair);
  const [any] = experiment.tries;
  const models = new Set((run ? [run] : experiment.tries).map((each) => each.model));
  document.title = [run?.arm, pair?.task, experiment.name, "cairn"].filter(Boolean).join(" · ");
  return [
    html("a.brand", { href: "#" }, html("img", { src: "static/icon.svg", alt: "" }), "cairn"),
    html(
      "nav.trail",
      { "aria-label": "Where you are" },
      html("a", { href: "#" }, experiment.name),
      pair && html("a", { href: href({ pair: pair.pair }) }, `${pair.task}, epoch ${pair.epoch}`),
      run && html("b", {}, run.arm),
    ),
    models.size === 1 && html("span.quiet", {}, ...models),
    any?.source === "simulated" &&
      html("span.badge.simulated", {}, "Simulated: a scripted model, no measure of skill"),
    connected
      ? html("span.status.running", {}, waiting ? `live, ${waiting} to go` : "live")
      : html("span.status", {}, "not live"),
  ];
}
