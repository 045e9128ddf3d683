// One run: its graph, its timeline and the panel, all showing one moment and one selection.

import { Account } from "./account.js";
import { aboutNode, aboutRun, aboutSearch, aboutSession } from "./details.js";
import { fill, html } from "./dom.js";
import { duration, plural, tokens } from "./format.js";
import { Graph } from "./graph.js";
import { Replay } from "./replay.js";
import { hrefTo } from "./route.js";
import { figures, status } from "./run-summary.js";
import { buttons, steer } from "./steering.js";
import { roleKey, timeline } from "./timeline.js";
import { Transcript } from "./transcript.js";

addEventListener("keydown", (event) => {
  const search = document.querySelector("[type=search]");
  if (!search || document.querySelector("dialog[open]")) return;
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.select();
    search.focus();
  } else if (event.key === "Escape" && event.target !== search) location.hash = hrefTo();
});

export class RunView {
  root = document.importNode(document.querySelector("#run").content, true).firstElementChild;
  #search = this.#part("[type=search]");
  #graph = new Graph(this.#part(".frame"));
  #replay = new Replay(this.#part(".history"), () => this.#drawMoment());
  #file;
  #complain;
  #run;
  #account;
  #selected;
  #transcript;

  constructor(file, complain) {
    this.#file = file;
    this.#complain = complain;
    steer(this.root, file, () => this.#account.nodes.get(this.#selected));
    this.#search.oninput = () => this.#find(this.#search.value);
    this.#search.onkeydown = ({ key }) => {
      if (key === "Enter") this.#nextFound();
    };
    this.#part(".shortcuts").onclick = ({ target }) => {
      const { query } = target.dataset;
      if (query) this.#find(this.#search.value === query ? "" : query);
    };
  }

  async update(experiment) {
    const run = (this.#run = experiment.run(this.#file));
    const runs = new Set([...experiment.runsOf(run.pair), run]); // A voided try is not in its pair.
    fill(
      this.#part(".arms"),
      [...runs].map((each) => tab(each, each === run)),
    );
    const earlier = this.#account;
    const account = await Account.of(run, earlier);
    if (account === earlier) return;
    this.#account = account;
    this.#replay.seconds = account.seconds;
    this.#draw();
    await this.#graph.update(this.#file, account);
    this.#drawGraph();
  }

  select(id) {
    this.#selected = id;
    this.#part(".panel").scrollTop = 0;
    this.#draw();
  }

  #part(selector) {
    return this.root.querySelector(selector);
  }

  #find(query) {
    this.#search.value = query;
    location.hash = hrefTo();
    this.select();
  }

  #found() {
    const query = this.#search.value.trim();
    return query ? this.#account.search(query) : null;
  }

  #nextFound() {
    const ids = (this.#found() ?? []).map((node) => node.id);
    if (ids.length) location.hash = hrefTo(ids[(ids.indexOf(this.#selected) + 1) % ids.length]);
  }

  /** The selected node or session, and the session whose transcript goes with it. */
  #selection() {
    const account = this.#account;
    const node = account.nodes.get(this.#selected);
    const session = node ? account.sessionBehind(node) : account.session(this.#selected);
    return { node, session };
  }

  #draw() {
    if (!this.#account) return;
    this.#drawToolbar();
    this.#drawPanel();
    this.#drawMoment();
  }

  #drawToolbar() {
    const account = this.#account;
    const dropped = account.search("is:dropped").length;
    const pressed = String(this.#search.value === "is:dropped");
    fill(
      this.#part(".shortcuts"),
      account.parents("goal").length > 0 &&
        html("a.button", { href: hrefTo("goal") }, "Path to the answer"),
      dropped > 0 &&
        html(
          "button",
          { "data-query": "is:dropped", "aria-pressed": pressed },
          `${dropped} dropped`,
        ),
    );
    fill(this.#part(".steering"), buttons(this.#run, "hint", "intent", "review", "stop"));
  }

  #drawPanel() {
    const [account, found] = [this.#account, this.#found()];
    const { node, session } = this.#selection();
    const details = this.#part(".details");
    if (node) fill(details, aboutNode(account, node, this.#run));
    else if (session) fill(details, aboutSession(account, session));
    else fill(details, found ? aboutSearch(found) : aboutRun(account));

    // A run of one session has little else to show.
    const only = !node && !found && account.sessions.length === 1 ? account.sessions[0] : null;
    const shown = (session ?? only)?.session;
    if (this.#transcript?.session !== shown) {
      this.#transcript = shown && new Transcript(this.#file, shown);
      this.#part(".transcript").replaceChildren(this.#transcript?.root ?? "");
    }
    this.#transcript?.update(account).catch(this.#complain);
  }

  #drawMoment() {
    const [account, { moment }] = [this.#account, this.#replay];
    if (!account) return;
    const { seconds } = account;
    const selected = this.#selection().session?.session;
    const clock = duration(Math.min(moment, seconds));
    const facts = account.facts.filter((fact) => fact.intent && fact.created_at <= moment);
    fill(this.#part(".roles"), roleKey(account));
    fill(this.#part(".slots"), timeline(account, { seconds, moment, selected, linkTo: hrefTo }));
    fill(
      this.#part(".readout"),
      html("b", {}, moment === Infinity ? clock : `${clock} of ${duration(seconds)}`),
      html("span", {}, tokens(account.tokensAt(moment))),
      html("span", {}, plural(facts.length, "fact")),
      html(
        "span",
        {},
        `${account.workingAt(moment).length} of ${plural(account.slots, "slot")} busy`,
      ),
    );
    this.#part("[type=range]").ariaValueText = clock;
    this.#transcript?.showUpTo(moment);
    this.#drawGraph();
  }

  #drawGraph() {
    const [account, found] = [this.#account, this.#found()];
    const { node, session } = this.#selection();
    const lit = node ? account.ancestry(node.id) : found && new Set(found.map(({ id }) => id));
    const selected = node?.id ?? session?.intent;
    this.#graph.mark(account, { moment: this.#replay.moment, selected, lit });
    const remark = account.intents.length
      ? ""
      : "This run has made no intents. Its work is in the transcripts.";
    this.#part(".remark").textContent = this.#graph.problem || remark;
  }
}

const tab = (run, current) =>
  html(
    "a.arm",
    { href: run.link, "aria-current": current && "page" },
    html("span.outcome", {}, html("strong", {}, run.arm), status(run)),
    figures(run),
  );
