// Small helpers for the DOM.

export const $ = (id) => document.getElementById(id);

/** A new element. Strings among `children` become text nodes, never markup. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Show `text` in an element, or hide the element if there is none. */
export function show(id, text) {
  // A screen reader would repeat an alert whose text is set again.
  if ($(id).textContent !== (text ?? "")) $(id).textContent = text ?? "";
  $(id).hidden = !text;
}

/** Make `nodes` one stop for the Tab key, within which the arrows, Home and End move. */
export function roveFocus(nodes, first = 0) {
  let stop = nodes[first];
  nodes.forEach((node, at) => {
    node.tabIndex = node === stop ? 0 : -1;
    node.addEventListener("focus", () => {
      stop.tabIndex = -1;
      stop = node;
      stop.tabIndex = 0;
    });
    node.addEventListener("keydown", (event) => {
      const [back, on] = [at - 1, at + 1];
      const places = { ArrowLeft: back, ArrowUp: back, ArrowRight: on, ArrowDown: on };
      const to = { ...places, Home: 0, End: nodes.length - 1 }[event.key];
      if (to === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      nodes[to]?.focus();
    });
  });
}
