// A translation whose sentences can be picked, and the picked one's alternatives and heat map.

import { latestOnly } from "./api.js";
import { $, element, roveFocus, show } from "./element.js";
import { drawHeatMap } from "./heatmap.js";

const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });

const nextSignal = latestOnly();
let picked = 0;

/** Show plain `text`, with nothing to pick. */
export function showText(text) {
  nextSignal();
  $("translation").replaceChildren(text);
  $("choices").hidden = $("attention").hidden = true;
}

/** Show `parts`. `explain(index, signal)` fetches a sentence's translations, or null if it fails. */
export function showSentences(parts, explain) {
  const sentences = parts.filter(({ source }) => source !== null);
  if (!sentences.length) return showText(parts.map(({ text }) => text).join(""));
  const spans = sentences.map(({ text }, index) =>
    element("span", { role: "button", ariaPressed: false, onfocus: () => pick(index) }, text),
  );
  let shown = null;

  async function pick(index) {
    if (index === shown) return;
    spans[shown]?.setAttribute("aria-pressed", false);
    spans[index].ariaPressed = true;
    shown = picked = index;
    $("choices").ariaBusy = $("attention").ariaBusy = true;
    const signal = nextSignal();
    const translations = await explain(index, signal);
    if (signal.aborted) return;
    $("choices").ariaBusy = $("attention").ariaBusy = false;
    $("choices").hidden = $("attention").hidden = !translations;
    if (translations) showAlternatives(sentences[index].source, translations, spans[index]);
  }

  const content = new DocumentFragment();
  const unplaced = spans.values();
  for (const { source, text, doubts } of parts) {
    const node = source === null ? text : unplaced.next().value;
    if (source !== null) markDoubts(node, doubts);
    content.append(node);
  }
  const hadFocus = $("translation").contains(document.activeElement);
  $("translation").replaceChildren(content);
  $("translation").classList.toggle("several", spans.length > 1);
  const first = picked < spans.length ? picked : 0;
  roveFocus(spans, first);
  pick(first);
  if (hadFocus) spans[first].focus();
}

function markDoubts(span, doubts) {
  span.title = Object.values(doubts).join("; ");
  span.classList.toggle("doubtful", Boolean(span.title));
}

/** The alternative that the user chooses takes the sentence's place in `span`. */
function showAlternatives(source, translations, span) {
  const buttons = translations.map((translation, index) =>
    element(
      "button",
      { type: "button", onclick: () => choose(index) },
      element("span", { dir: "auto" }, ...withChangesInBold(translation.text, translations[0].text)),
      element("small", {}, translation.score.toFixed(2).replace("-", "−")),
    ),
  );
  function choose(index) {
    const { text, doubts, attention } = translations[index];
    buttons.forEach((button, other) => (button.ariaPressed = other === index));
    if (span.textContent !== text) span.textContent = text; // Or the user's selection would go.
    markDoubts(span, doubts);
    show("doubts", span.title && `Check this translation: ${span.title}.`);
    drawHeatMap($("heatmap"), $("reading"), attention);
  }
  const hadFocus = document.activeElement.closest("#choices, #attention");
  $("picked").textContent = source;
  $("alternatives").replaceChildren(...buttons.map((button) => element("li", {}, button)));
  const chosen = Math.max(0, translations.findIndex(({ text }) => text === span.textContent));
  roveFocus(buttons, chosen);
  choose(chosen);
  if (hadFocus) buttons[chosen].focus();
}

/** The words of `text`, of which those that `best` lacks are bold. */
function withChangesInBold(text, best) {
  const words = (each) => Array.from(WORDS.segment(each), ({ segment }) => segment);
  const known = new Set(words(best));
  return words(text).map((word) => (known.has(word) ? word : element("strong", {}, word)));
}
