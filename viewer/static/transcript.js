// One session's messages. They are only ever appended, so reading is not disturbed.

import { html } from "./dom.js";
import { duration, scoresOf } from "./format.js";
import { readTranscript } from "./server.js";

const FOLDED_CHARACTERS = 500;

export class Transcript {
  root;
  session;
  #file;
  #last = 0;
  #version;
  #said = [];
  #moment = Infinity;

  constructor(file, session) {
    this.#file = file;
    this.session = session;
    this.root = html("div", {}, html("h3", {}, "Transcript", html("span.count", {}, session)));
  }

  async update({ version, zero, seconds }) {
    if (this.#version === version) return;
    this.#version = version;
    const events = await readTranscript(this.#file, this.session, this.#last);
    const following = events.length > 0 && isScrolledToEnd(this.root.closest(".panel"));
    for (const event of events) {
      if (event.seq <= this.#last) continue; // Two updates overlapped.
      this.#last = event.seq;
      const at = Math.min(event.at - zero, seconds);
      const element = this.root.appendChild(message(event, at));
      element.hidden = at > this.#moment;
      this.#said.push({ at, element });
    }
    if (following) this.root.scrollIntoView({ block: "end" });
  }

  showUpTo(moment) {
    this.#moment = moment;
    for (const { at, element } of this.#said) element.toggleAttribute("hidden", at > moment);
  }
}

const isScrolledToEnd = (panel) =>
  panel?.scrollTop > 0 && panel.scrollHeight - panel.scrollTop - panel.clientHeight < 80;

function message({ kind, tool_calls: calls, ...detail }, at) {
  const role = kind === "message" ? detail.speaker : kind;
  const verdict = `answer ${detail.accepted ? "accepted" : "incorrect"}`;
  const name = { tool: `${detail.function} result`, answer: verdict, session_failed: "failure" }[
    role
  ];
  const text = detail.text ?? detail.answer ?? "";
  const folded = role === "system" || (role !== "assistant" && text.length > FOLDED_CHARACTERS);
  return html(
    `details.said.${role}`,
    { open: !folded && "" },
    html(
      "summary",
      {},
      html("b", {}, name ?? role),
      html("span.start", {}, folded && text.slice(0, 100)),
      html("time", {}, duration(at)),
    ),
    text !== "" && html("pre", {}, text),
    kind === "answer" && scoresOf(detail) && html("pre", {}, scoresOf(detail)),
    detail.error && html("pre.refusal", {}, detail.error),
    calls.map(call),
  );
}

const call = ([name, given]) =>
  html(
    "pre.call",
    {},
    html("b", {}, name),
    Object.entries(given).map(([key, value]) => ["\n", html("span.quiet", {}, `${key}: `), value]),
  );
