// Builds and updates elements. A string only ever becomes a text node, never markup.

const builder =
  (namespace) =>
  (selector, attributes = {}, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const element = document.createElementNS(namespace, tag);
    if (classes.length) element.setAttribute("class", classes.join(" "));
    for (const [name, value] of Object.entries(attributes)) {
      if (isShown(value)) element.setAttribute(name, value);
    }
    for (const child of children.flat(Infinity).filter(isShown)) element.append(child);
    return element;
  };

const isShown = (value) => value !== null && value !== undefined && value !== false;

/** html("a.chip", { href }, "text", [children]) */
export const html = builder("http://www.w3.org/1999/xhtml");
export const svg = builder("http://www.w3.org/2000/svg");

/** Give `parent` these children, changing as little as it can, so that focus and selection last. */
export function fill(parent, ...children) {
  morphChildren(parent, html("div", {}, children));
}

function morphChildren(parent, model) {
  const present = [...parent.childNodes];
  const wanted = [...model.childNodes];
  for (const surplus of present.slice(wanted.length)) surplus.remove();
  wanted.forEach((node, n) => (present[n] ? morph(present[n], node) : parent.append(node)));
}

function morph(node, model) {
  if (node.isEqualNode(model)) return;
  if (node.nodeName !== model.nodeName || node.nodeType === Node.TEXT_NODE) {
    node.replaceWith(model);
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!model.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  morphChildren(node, model);
}
