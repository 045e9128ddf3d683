// Pan and zoom. It frames a growing drawing by itself until a person moves it.

const MARGIN = 36;
const LARGEST_FIT = 1.25;
const LARGEST = 3;
const LEGIBLE = 0.85;
const ILLEGIBLE = 0.35;
const DRAG_PIXELS = 4;

export class Camera {
  #canvas;
  #drawing;
  #x = 0;
  #y = 0;
  #scale = 1;
  /** What places the drawing when it or the canvas changes. Null once a person has moved it. */
  #framing = this.#frameNews;

  constructor(canvas) {
    this.#canvas = canvas;
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    canvas.onpointerdown = (event) => this.#drag(event);
    new ResizeObserver(() => this.#framing?.()).observe(canvas);
  }

  /** Show a new layout, in which the node `anchor`, or else one near the middle, stays put. */
  show(drawing, anchor) {
    const kept = this.#framing ? null : (anchor ?? this.#middleNode());
    this.#canvas.replaceChildren(drawing);
    this.#drawing = drawing;
    if (!kept) return this.#framing();
    const [before, after] = [kept, drawing.getElementById(kept.id)].map(place);
    this.pan((before.x - after.x) * this.#scale, (before.y - after.y) * this.#scale);
  }

  fit() {
    if (!this.#drawing) return;
    const { width, height } = this.#drawing;
    this.#centre({ x: width.baseVal.value / 2, y: height.baseVal.value / 2 }, this.#fittingScale());
    this.#framing = this.fit;
  }

  /** All of the drawing while that can be read, and after that its newest intent. */
  #frameNews() {
    if (!this.#drawing) return;
    if (this.#fittingScale() > ILLEGIBLE) this.fit();
    else {
      this.#centre(place(this.#drawing.lastElementChild), LEGIBLE);
      this.pan(this.#middle().x / 2, 0);
    }
    this.#framing = this.#frameNews;
  }

  pan(dx, dy) {
    if (!this.#drawing) return;
    this.#framing = null;
    this.#x += dx;
    this.#y += dy;
    this.#drawing.style.transform = `translate(${this.#x}px, ${this.#y}px) scale(${this.#scale})`;
    this.#canvas.classList.toggle("distant", this.#scale < ILLEGIBLE);
  }

  /** About a point of the canvas, by default its middle. */
  zoom(factor, { x, y } = this.#middle()) {
    if (!this.#drawing) return;
    const scale = Math.min(Math.max(this.#scale * factor, this.#fittingScale() / 2), LARGEST);
    const growth = scale / this.#scale - 1;
    this.#scale = scale;
    this.pan((this.#x - x) * growth, (this.#y - y) * growth);
  }

  /** Move to a node, unless it can be read where it is. */
  reveal(node) {
    const middle = this.#middle();
    const { x, y } = this.#offset(node);
    const inView = Math.abs(x) < middle.x - MARGIN && Math.abs(y) < middle.y - MARGIN;
    if (inView && this.#scale > ILLEGIBLE) return;
    this.#centre(place(node), Math.max(this.#scale, LEGIBLE));
  }

  #centre({ x, y }, scale) {
    const middle = this.#middle();
    this.#scale = scale;
    this.pan(middle.x - x * scale - this.#x, middle.y - y * scale - this.#y);
  }

  #fittingScale() {
    const { width, height } = this.#drawing;
    const room = (side) => Math.max(side - 2 * MARGIN, MARGIN);
    const across = room(this.#canvas.clientWidth) / width.baseVal.value;
    return Math.min(across, room(this.#canvas.clientHeight) / height.baseVal.value, LARGEST_FIT);
  }

  #middle() {
    return { x: this.#canvas.clientWidth / 2, y: this.#canvas.clientHeight / 2 };
  }

  /** How many pixels a node is from the middle. */
  #offset(node) {
    const [{ x, y }, middle] = [place(node), this.#middle()];
    return { x: this.#x + x * this.#scale - middle.x, y: this.#y + y * this.#scale - middle.y };
  }

  #middleNode() {
    const distance = (node) => Math.hypot(...Object.values(this.#offset(node)));
    const nodes = [...this.#drawing.querySelectorAll(".node")];
    return nodes.reduce((best, node) => (distance(node) < distance(best) ? node : best));
  }

  #wheel(event) {
    event.preventDefault();
    const { left, top } = this.#canvas.getBoundingClientRect();
    const pinch = event.ctrlKey ? 4 : 1;
    const factor = Math.exp(-event.deltaY * 0.002 * pinch);
    this.zoom(factor, { x: event.clientX - left, y: event.clientY - top });
  }

  #drag(start) {
    if (start.button !== 0) return;
    const canvas = this.#canvas;
    let last = start;
    canvas.onpointermove = (event) => {
      const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (!event.buttons) canvas.onpointermove = null;
      else if (last !== start || Math.hypot(dx, dy) > DRAG_PIXELS) {
        canvas.setPointerCapture(event.pointerId); // The click that follows then hits no node.
        last = event;
        this.pan(dx, dy);
      }
    };
  }
}

/** A node's centre in the drawing. */
export function place(node) {
  const corner = node.transform.baseVal.getItem(0).matrix;
  const { width, height } = node.querySelector("rect");
  return { x: corner.e + width.baseVal.value / 2, y: corner.f + height.baseVal.value / 2 };
}
