// The panel's account of a run, a search, a fact, an intent or a session.

import { html } from "./dom.js";
import { duration, plural, scoresOf, tokens, words } from "./format.js";
import { hrefTo } from "./route.js";
import { buttons } from "./steering.js";

const MOST_LISTED = 200;

export function aboutRun(account) {
  const happenings = [
    ...account.log.map((event) => ({ at: event.at, ...told(event) })),
    ...account.reviews.map((review) => ({
      at: review.finished_at,
      id: review.worker,
      title: `Review: ${review.outcome}`,
      text: review.description,
    })),
  ].sort((a, b) => b.at - a.at);
  const unfinished = account.intents.filter(({ state }) => state === "open" || state === "held");
  return [
    html("h2", {}, "This run"),
    html("p.quiet", {}, "Pick a node or a session to read its text, provenance and transcript."),
    list(
      "Unfinished intents",
      unfinished.sort((a, b) => b.priority - a.priority),
      nodeItem,
    ),
    list("Answers, reviews and interventions", happenings, ({ at, id, title, text }) =>
      item(id, title, duration(at), text),
    ),
    list("Sessions", account.sessions, sessionItem),
  ];
}

export const aboutSearch = (found) => [
  html("h2", {}, "Search"),
  list("Found", found, nodeItem) ||
    html("p.quiet", {}, "No fact or intent has all of these words."),
];

export function aboutNode(account, node, run) {
  const sessions = account.sessionsOn(node.id);
  const linked = (id) => (account.nodes.has(id) || account.session(id) ? chip(id) : id);
  const when = (at) => at !== null && `at ${duration(at)}`;
  const author = account.session(node.session);
  const provenance =
    node.kind === "fact"
      ? {
          Published: node.intent && [when(node.created_at), " by ", linked(node.session)],
          Tokens: author && `${author.tokens.toLocaleString("en")}, by that session`,
          Under: account.parents(node.id).map(chip),
          "Cited by": account.children(node.id).map(chip),
        }
      : {
          Created: [when(node.created_at), " by ", linked(node.creator)],
          Concluded: when(node.concluded_at),
          Reopened: when(node.reopened_at),
          Dropped: node.drop_reason && `${when(node.dropped_at)}: ${node.drop_reason}`,
          Priority: String(node.priority),
          Tokens: sessions.reduce((sum, each) => sum + each.tokens, 0).toLocaleString("en"),
          Cites: node.sources.map(chip),
          Facts: account.children(node.id).map(chip),
        };
  const ancestors = account.ancestry(node.id).size - 1;
  return [
    heading(`${node.kind === "fact" ? "Fact" : "Intent"} ${node.id}`, node.state),
    html("p.text", {}, node.description),
    ["open", "held"].includes(node.state) &&
      html("p.actions", {}, buttons(run, "priority", "drop")),
    facts({ ...provenance, "Rests on": ancestors && plural(ancestors, "node") }),
    list("Sessions", sessions, sessionItem),
  ];
}

export function aboutSession(account, session) {
  const made = [...account.nodes.values()].filter(
    (node) => (node.session ?? node.creator) === session.session,
  );
  return [
    heading(`Session ${session.session}`, session.reason ?? "working"),
    facts({
      Role: `${session.role}, in slot ${session.slot + 1}`,
      Intent: session.intent && chip(session.intent),
      Ran: `from ${duration(session.start)} to ${duration(session.end)}`,
      Tokens: session.tokens.toLocaleString("en"),
      Made: made.map((node) => chip(node.id)),
    }),
  ];
}

/** An event of the log, as a title, a text, and the id that it leads to. */
function told({ kind, session, ...event }) {
  const detail = { ...event, ...event.arguments };
  if (kind === "answer") {
    const title = detail.accepted ? "Accepted answer" : "Incorrect answer";
    return { id: session, title, text: [detail.answer, scoresOf(detail)].join("\n").trim() };
  }
  if (kind === "session_failed")
    return { id: session, title: `${session} failed`, text: detail.error };
  const deed = {
    hint: "added a hint",
    intent: `added ${detail.intent}`,
    priority: `gave ${detail.intent} priority ${detail.priority}`,
    drop: `dropped ${detail.intent}`,
    review: "asked for a review",
    stop: "stopped the run",
  }[detail.action];
  const text = detail.content ?? detail.description ?? detail.reason;
  return { id: detail.intent, title: `A person ${deed}`, text };
}

const heading = (title, state) =>
  html(
    "header",
    {},
    html("h2", {}, title),
    state && html(`span.badge.${state}`, {}, words(state)),
    html("a.close", { href: hrefTo(), "aria-label": "Close" }, "×"),
  );

const chip = (id) => html("a.chip", { href: hrefTo(id) }, id);

const facts = (entries) =>
  html(
    "dl",
    {},
    Object.entries(entries)
      .filter(([, value]) => value && value.length !== 0)
      .map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
  );

const list = (title, items, render) =>
  items.length > 0 && [
    html("h3", {}, title, html("span.count", {}, items.length.toLocaleString("en"))),
    html("ul.items", {}, items.slice(0, MOST_LISTED).map(render)),
    items.length > MOST_LISTED && html("p.quiet", {}, `These are the first ${MOST_LISTED}.`),
  ];

const item = (id, title, aside, text) =>
  html(
    "li",
    {},
    html(
      "a",
      { href: id && hrefTo(id) },
      html("b", {}, title),
      html("span.quiet", {}, aside),
      text && html(id ? "span.excerpt" : "span.text", {}, text),
    ),
  );

const nodeItem = ({ id, kind, state, priority, description }) =>
  item(
    id,
    id,
    kind === "fact" ? kind : `${state}, priority ${priority}`,
    description.slice(0, 300),
  );

const sessionItem = ({ session, role, intent, reason, tokens: spent }) =>
  item(
    session,
    `${session} ${role} ${intent ?? ""}`,
    `${words(reason ?? "working")}, ${tokens(spent)}`,
  );
