// The drawing of the graph: each node's state, what stands out, and moving between nodes.

import { Camera, place } from "./camera.js";
import { hrefTo } from "./route.js";
import { readDrawing } from "./server.js";

const NAMED_STATES = ["open", "held", "dropped"];
const PAN_PIXELS = 80;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Graph {
  /** Why there is no drawing, if there is none. */
  problem = "";
  #canvas;
  #camera;
  #shape;
  #nodes = new Map();
  #edges = [];
  #account;
  #selected;

  constructor(frame) {
    this.#canvas = frame.querySelector(".canvas");
    this.#camera = new Camera(this.#canvas);
    this.#canvas.onkeydown = (event) => {
      if (this.#press(event)) event.preventDefault();
    };
    frame.onclick = ({ target }) => {
      const node = target.closest(".node");
      if (node) location.hash = hrefTo(node.dataset.id);
      if (target.dataset.key) this.#press({ key: target.dataset.key });
    };
  }

  /** Fetch a new layout, if the graph has grown. */
  async update(file, account) {
    if (this.#shape === account.shape) return;
    try {
      const drawing = await readDrawing(file);
      this.#camera.show(drawing, this.#nodes.get(this.#selected));
      this.#nodes = new Map([...drawing.querySelectorAll(".node")].map((g) => [g.dataset.id, g]));
      this.#edges = [...drawing.querySelectorAll(".edge")].map((path) => [
        path,
        ...path.id.split("-").slice(1),
      ]);
      [this.#shape, this.problem] = [account.shape, ""];
    } catch (error) {
      this.problem = error.message;
    }
  }

  /** `lit` holds the ids that stand out. If it is null, all do. */
  mark(account, { moment, selected, lit }) {
    this.#account = account;
    const future = new Set();
    const dimmed = (id) => lit !== null && !lit.has(id);
    for (const [id, element] of this.#nodes) {
      const node = account.nodes.get(id);
      if (!node) continue; // The drawing may be a moment ahead.
      const state = account.stateAt(node, moment);
      if (state === "future") future.add(id);
      if (
        setLook(element, `node ${node.kind} ${state}`, {
          dimmed: dimmed(id),
          selected: id === selected,
        })
      ) {
        element.querySelector(".name").textContent = NAMED_STATES.includes(state)
          ? `${id} · ${state}`
          : id;
      }
    }
    for (const [path, ...ends] of this.#edges) {
      setLook(path, "edge", {
        dimmed: ends.some(dimmed),
        future: ends.some((id) => future.has(id)),
      });
    }
    this.#canvas.classList.toggle("narrowed", lit !== null);
    if (this.#selected !== selected && this.#nodes.has(selected)) {
      this.#camera.reveal(this.#nodes.get(selected));
    }
    this.#selected = this.#nodes.has(selected) ? selected : null;
  }

  /** Returns whether the key was one of ours. */
  #press({ key, shiftKey, ctrlKey, metaKey, altKey }) {
    const arrow = ARROWS[key];
    if (ctrlKey || metaKey || altKey) return false;
    if (arrow && shiftKey) this.#camera.pan(-arrow[0] * PAN_PIXELS, -arrow[1] * PAN_PIXELS);
    else if (arrow) location.replace(hrefTo(this.#selected ? this.#neighbour(...arrow) : "origin"));
    else if (key === "+" || key === "=") this.#camera.zoom(1.4);
    else if (key === "-") this.#camera.zoom(1 / 1.4);
    else if (key === "0") this.#camera.fit();
    else return false;
    return true;
  }

  /** Left and right follow the edges. Up and down stay in the column. */
  #neighbour(dx, dy) {
    const id = this.#selected;
    const here = place(this.#nodes.get(id));
    const joined = dx < 0 ? this.#account.parents(id) : this.#account.children(id);
    const [nearest] = [...this.#nodes]
      .map(([id, element]) => ({ id, ...place(element) }))
      .filter(({ id, x, y }) => (dx ? joined.includes(id) : x === here.x && (y - here.y) * dy > 0))
      .sort((a, b) => Math.abs(a.y - here.y) - Math.abs(b.y - here.y));
    return nearest?.id ?? id;
  }
}

/** Set an element's classes, keeping the drawing's own `on-path`. Returns whether they changed. */
function setLook(element, base, flags) {
  const all = { ...flags, "on-path": element.classList.contains("on-path") };
  const look = [base, ...Object.keys(all).filter((name) => all[name])].join(" ");
  if (element.getAttribute("class") === look) return false;
  element.setAttribute("class", look);
  return true;
}
