// Shows the view that the URL names, and keeps it current.

import { fill, html } from "./dom.js";
import { Experiment } from "./experiment.js";
import { header } from "./header.js";
import { PairView } from "./pair-view.js";
import { PairsView } from "./pairs-view.js";
import { route } from "./route.js";
import { RunView } from "./run-view.js";
import { listen, readListing } from "./server.js";

/** Reading a large run may take this share of the time, on a host whose runs are being timed. */
const BUSY_SHARE = 1 / 3;

let pulse, listing, listed, view, place;
let following = false;

function navigate() {
  const { run, pair, select } = route();
  if (place !== `${run} ${pair}`) {
    place = `${run} ${pair}`;
    view = run ? new RunView(run, complain) : pair ? new PairView(pair) : new PairsView();
    document.querySelector("main").replaceChildren(view.root);
    if (pulse) update();
  }
  view.select?.(select);
}

async function update() {
  const now = pulse;
  try {
    if (listed !== now.version) [listing, listed] = [await readListing(), now.version];
    const experiment = new Experiment(listing, now);
    fill(document.querySelector("#top"), header(experiment, route()));
    await view.update(experiment);
    showProblems(experiment.problems);
  } catch (error) {
    complain(error);
  }
}

/** Pulses that come during an update are merged into the next. */
async function follow(latest) {
  pulse = latest;
  if (following) return;
  following = true;
  for (let shown; shown !== pulse; ) {
    const started = performance.now();
    shown = pulse;
    await update();
    const rest = (performance.now() - started) * (1 / BUSY_SHARE - 1);
    await new Promise((resume) => setTimeout(resume, Math.min(rest, 2000)));
  }
  following = false;
}

function showProblems(texts) {
  fill(
    document.querySelector("#problems"),
    texts.map((text) => html("p", {}, text)),
  );
}

function complain(error) {
  showProblems([error.message]);
}

addEventListener("hashchange", navigate);
navigate();
listen(follow, complain);
