// The attention heat map: a column for each source word and a row for each target word.

import { element, roveFocus } from "./element.js";

const HINT = "Point at a word or a cell";
const MAX_CELLS = 20000;

const strongest = (weights) => weights.indexOf(Math.max(...weights));

/** Draw `attention` into `box`; `caption` describes the word or cell that is pointed at. */
export function drawHeatMap(box, caption, attention) {
  const reason = whyNot(attention);
  caption.textContent = reason ? "" : HINT;
  box.replaceChildren(reason ? element("p", {}, reason) : table(box, caption, attention));
  box.scrollTo(0, 0);
}

function whyNot(attention) {
  if (!attention) return "This model has no attention, so there is no heat map.";
  const cells = attention.source.length * attention.target.length;
  if (cells === 0) return "There are no words to align.";
  return cells > MAX_CELLS ? "This text is too long for a heat map." : null;
}

function table(box, caption, { source, target, weights }) {
  const label = (scope) => (word) =>
    element("th", { scope }, element("span", { dir: "auto" }, word));
  const columns = source.map(label("col"));
  const rows = target.map(label("row"));
  const cells = weights.map((row) => row.map(() => element("td")));
  const mark = (word, weight) => word.style.setProperty("--mark-weight", weight);
  const corner = element("td");
  let aligned = null;

  function clear() {
    for (const word of [...columns, ...rows]) mark(word, 0);
    aligned?.classList.remove("aligned");
    caption.textContent = HINT;
  }

  /** Light up target word t and source word s, after `shade` has tinted their runners-up. */
  function show(t, s, shade) {
    clear();
    shade?.();
    mark(rows[t], 1);
    mark(columns[s], 1);
    aligned = cells[t][s];
    aligned.classList.add("aligned");
    caption.textContent = `${source[s]} → ${target[t]}: ${Math.round(weights[t][s] * 100)}%`;
  }

  /** Scroll the aligned word into sight. The word pointed at is sticky, so it stays in place. */
  function reveal(word, start, end, windowSize) {
    const [place, frame] = [word, box].map((node) => node.getBoundingClientRect());
    // What can be seen lies between the sticky headings and the edge of the box or the window.
    const from = Math.max(corner.getBoundingClientRect()[end], 0);
    const to = Math.min(frame[end], windowSize);
    if (place[start] >= from && place[end] <= to) return;
    box.scrollBy({ [start]: (place[start] + place[end] - from - to) / 2 });
  }

  // Not on entering: scrolling moves words under a pointer that is at rest.
  const onPoint = (node, action) => {
    node.onpointerdown = node.onfocus = action;
    node.onpointermove = (event) => event.pointerType === "touch" || action();
  };
  weights.forEach((row, t) => {
    const shade = () => row.forEach((weight, s) => mark(columns[s], weight));
    onPoint(rows[t], () => {
      show(t, strongest(row), shade);
      reveal(columns[strongest(row)], "left", "right", innerWidth);
    });
    row.forEach((weight, s) => {
      cells[t][s].style.setProperty("--weight", weight);
      onPoint(cells[t][s], () => show(t, s));
    });
  });
  columns.forEach((word, s) => {
    const column = weights.map((row) => row[s]);
    const shade = () => column.forEach((weight, t) => mark(rows[t], weight));
    onPoint(word, () => {
      show(strongest(column), s, shade);
      reveal(rows[strongest(column)], "top", "bottom", innerHeight);
    });
  });
  roveFocus(columns);
  roveFocus(rows);

  // What a finger has tapped, or the keyboard has reached, stays lit.
  const onpointerleave = (event) =>
    event.pointerType === "touch" || box.querySelector(":focus-visible") || clear();
  return element(
    "table",
    { onpointerleave, ariaLabel: "Attention of each target word to each source word" },
    element("thead", {}, element("tr", {}, corner, ...columns)),
    element("tbody", {}, ...rows.map((word, t) => element("tr", {}, word, ...cells[t]))),
  );
}
