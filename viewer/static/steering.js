// A person's interventions: the buttons, and the dialog that confirms and sends each.

import { html } from "./dom.js";
import { intervene } from "./server.js";

const field = (label, tag, attributes) => html("label", {}, label, html(tag, attributes));
const text = (label, name) => field(label, "textarea", { name, required: "", rows: 4 });
const priority = (value) =>
  field("Priority: higher starts first", "input", {
    name: "priority",
    type: "number",
    required: "",
    value,
  });

/** `fields` is given the selected node, if there is one. */
const ACTIONS = {
  hint: {
    label: "Add a hint",
    fields: () => text("What the agents should know", "content"),
  },
  intent: {
    label: "Add an intent",
    fields: (node) => [
      text("What a worker should find out", "description"),
      field("The facts that it builds on", "input", {
        name: "sources",
        required: "",
        value: node?.intent ? node.id : "origin",
      }),
      priority(0),
    ],
  },
  review: {
    label: "Ask for a review",
    fields: () => html("p", {}, "The reasoner will read the graph again as soon as it has a slot."),
  },
  stop: {
    label: "Stop the run",
    fields: () =>
      html("p", {}, "It ends now, as unsolved. The experiment goes on to its next run."),
  },
  priority: {
    label: "Change priority",
    fields: (node) => [subject(node), priority(node.priority)],
  },
  drop: {
    label: "Drop the intent",
    fields: (node) => [
      subject(node),
      html("p", {}, "Its worker stops at once. Its facts stay."),
      field("Why, for the reasoner to read (optional)", "input", { name: "reason" }),
    ],
  },
};

const subject = ({ id, description }) => [
  html("input", { type: "hidden", name: "intent", value: id }),
  html("p.excerpt", {}, html("b", {}, `${id} `), description),
];

/** None on a run that is not live, and disabled if its arm would not act on them. */
export const buttons = (run, ...actions) =>
  run.heeds.length > 0 &&
  actions.map((action) => {
    const ignored = !run.heeds.includes(action);
    const unusable = ignored ? { disabled: "", title: "This arm would not act on it." } : {};
    return html("button", { "data-action": action, ...unusable }, ACTIONS[action].label);
  });

/** Make the buttons inside `root` work. */
export function steer(root, file, selectedNode) {
  const [dialog, form, title, fields, refusal, confirm] = [
    "dialog",
    "form",
    "dialog h2",
    ".fields",
    "dialog .refusal",
    "[type=submit]",
  ].map((selector) => root.querySelector(selector));
  let action;

  root.addEventListener("click", ({ target }) => {
    if (!target.dataset.action) return;
    action = target.dataset.action;
    title.textContent = confirm.textContent = ACTIONS[action].label;
    fields.replaceChildren(html("div", {}, ACTIONS[action].fields(selectedNode())));
    refusal.textContent = "";
    dialog.showModal();
  });
  root.querySelector(".cancel").onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await intervene(file, { action, ...entered(form) });
      dialog.close();
    } catch (error) {
      refusal.textContent = error.message;
    }
    confirm.disabled = false;
    if (dialog.open) confirm.focus();
  };
}

function entered(form) {
  const values = Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));
  if (values.priority) values.priority = Number(values.priority);
  if (values.sources) values.sources = values.sources.split(/[\s,;]+/).filter(Boolean);
  return values;
}
