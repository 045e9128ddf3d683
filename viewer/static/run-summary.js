// A run's status, clock, tokens and cost, wherever they are shown.

import { html } from "./dom.js";
import { dollars, duration, tokens, words } from "./format.js";

const IMPLIED_BY_STATUS = ["", "accepted", "cutoff"];

/** Whether its score says more than its status does. */
const isPartial = ({ score, status }) =>
  Boolean(score) && Number(score) !== Number(status === "solved");

export function status(run) {
  const why = run.outage ? "waiting for the provider" : words(run.end_reason);
  return html(
    "span.outcome",
    {},
    html(`span.status.${run.status}`, {}, run.status),
    !IMPLIED_BY_STATUS.includes(why) && html("span.quiet", {}, why),
    isPartial(run) && html("span.quiet", {}, `score ${Number(Number(run.score).toPrecision(3))}`),
    run.assisted && html("span.badge.assisted", {}, "assisted"),
    run.voided && html("span.badge", {}, "voided"),
  );
}

export const figures = (run) =>
  html(
    "span.figures",
    {},
    html("b", {}, duration(run.seconds)),
    html("span", {}, tokens(run.tokens)),
    run.cost !== null && html("span", {}, dollars(run.cost)),
  );
