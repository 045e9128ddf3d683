// Which session ran in which slot, with the critical path, answers and interventions marked.

import { html, svg } from "./dom.js";
import { duration, tokens, words } from "./format.js";

const LANE = 20;
const AXIS = 20;
const STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];
const MOST_TICKS = 8;
const CHARACTERS_ACROSS = 140;

/** The scale runs to `seconds`. What comes after `moment` is veiled. */
export function timeline(account, { seconds, linkTo, moment = Infinity, selected }) {
  const scale = seconds || 1;
  const x = (at) => `${((100 * at) / scale).toFixed(2)}%`;
  const slots = Array.from({ length: account.slots }, (_, slot) => slot);
  const height = AXIS + LANE * slots.length;

  const span = (session) => {
    const { session: id, role, intent, start, end, reason } = session;
    const name = [role, intent].filter(Boolean).join(" ");
    const room = (CHARACTERS_ACROSS * (end - start)) / scale;
    const label = [name, intent].find((text) => text && text.length < room);
    const spent = `${duration(end - start)}, ${tokens(session.tokens)}`;
    const look = [colourOf(role), reason, id === selected && "selected"];
    const box = {
      x: x(start),
      y: AXIS + LANE * session.slot + 2,
      width: x(end - start),
      height: LANE - 4,
    };
    return svg(
      ["a.span", ...look.filter(Boolean)].join("."),
      { href: linkTo(id), "data-id": id, tabindex: -1 },
      svg("title", {}, `${id} ${name}: ${spent}, ${words(reason ?? "working")}`),
      svg("rect", { ...box, rx: 3 }),
      label && svg("svg", box, svg("text", { x: 5, y: 12 }, label)),
    );
  };

  const mark = ({ kind, at, accepted }) => {
    const what = kind === "answer" ? `answer.${accepted ? "accepted" : "incorrect"}` : kind;
    return svg(
      `g.mark.${what}`,
      {},
      svg("title", {}, `${words(what.replace(".", " "))} at ${duration(at)}`),
      svg("line", { x1: x(at), x2: x(at), y1: AXIS - 4, y2: height }),
      svg("circle", { cx: x(at), cy: AXIS - 2, r: 3.5 }),
    );
  };

  const slotOf = new Map(account.sessions.map(({ session, slot }) => [session, slot]));
  const stretch = ([session, start, end]) => {
    const y = AXIS + LANE * (slotOf.get(session) + 1) - 2;
    return svg("line.critical", { x1: x(start), x2: x(end), y1: y, y2: y });
  };

  const tick = (at) => [
    svg("line.grid", { x1: x(at), x2: x(at), y1: 4, y2: height }),
    at < 0.95 * scale && svg("text.tick", { x: x(at), dx: 4, y: 12 }, tickName(at)),
  ];

  return html(
    "div.timeline",
    {},
    html(
      "div.lanes",
      {},
      slots.map((slot) => html("span", {}, `slot ${slot + 1}`)),
    ),
    svg(
      "svg",
      { height, role: "group", "aria-label": "Sessions by slot" },
      svg("g", {}, ticks(scale).map(tick)),
      svg("g", {}, account.sessions.map(span)),
      svg("g", {}, account.critical_path.map(stretch)),
      svg("g", {}, account.log.map(mark)),
      moment < scale && [
        svg("rect.veil", {
          x: x(moment),
          y: AXIS - 6,
          width: x(scale - moment),
          height: height - AXIS + 6,
        }),
        svg("line.cursor", { x1: x(moment), x2: x(moment), y1: 0, y2: height }),
      ],
    ),
  );
}

/** Says which colour is which role, for the bars that are too short to. */
export const roleKey = (account) =>
  [...new Set(account.sessions.map(({ role }) => role))].map((role) =>
    html(`span.role.${colourOf(role)}`, {}, role),
  );

const colourOf = (role) => (["reasoner", "worker", "direct"].includes(role) ? role : "other");

function ticks(seconds) {
  const step = STEPS.find((each) => seconds / each <= MOST_TICKS) ?? seconds / MOST_TICKS;
  return Array.from({ length: Math.floor(seconds / step) + 1 }, (_, n) => n * step);
}

const tickName = (at) => (at && at % 60 === 0 ? `${at / 60} min` : `${Number(at.toFixed(1))} s`);
