// Translate as the user types, and show the answer.

import { element } from "./element.js";
import { drawHeatMap } from "./heatmap.js";

const ALTERNATIVES = 4;
const PAUSE_MS = 150;

const $ = (id) => document.getElementById(id);
let languages = [];
let model = null;
let asked = 0;
let timer = null;

async function call(route, question) {
  const options = question && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(question),
  };
  const response = await fetch(route, options).catch(() => {
    throw new Error("The server does not answer.");
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function show(id, text) {
  $(id).textContent = text ?? "";
  $(id).hidden = !text;
}

/** Offer `choices`, keeping the present one if it is among them. */
function offer(select, choices) {
  const chosen = select.value;
  select.replaceChildren(
    ...choices.map(({ code, name }) => new Option(name, code, false, code === chosen)),
  );
  select.disabled = choices.length < 2;
}

function offerLanguages() {
  offer($("source"), languages.filter(({ targets }) => targets.length));
  const { targets } = languages.find(({ code }) => code === $("source").value);
  offer($("target"), languages.filter(({ code }) => targets.includes(code)));
  $("text").lang = $("source").value;
  $("translation").lang = $("target").value;
}

/** The server may have switched to another version, with other languages, since last time. */
async function refresh() {
  const health = await call("health");
  if (health.model !== model) {
    languages = await call("languages");
    model = health.model;
    offerLanguages();
  }
  $("key-field").hidden = !health.api_key_required;
  return health;
}

function present(translations) {
  const buttons = translations.map((translation, index) =>
    element(
      "button",
      { type: "button", onclick: () => choose(index) },
      element("span", { dir: "auto" }, translation.text),
      element("small", {}, translation.score.toFixed(2).replace("-", "−")),
    ),
  );
  function choose(index) {
    buttons.forEach((button, other) => (button.ariaPressed = other === index));
    $("translation").textContent = translations[index]?.text ?? "";
    drawHeatMap($("heatmap"), $("reading"), translations[index]?.attention);
  }
  $("alternatives").replaceChildren(...buttons.map((button) => element("li", {}, button)));
  $("choices").hidden = $("attention").hidden = translations.length === 0;
  choose(0);
}

async function translate() {
  const turn = ++asked;
  let answer = { model, translations: [] };
  let notice = null;
  try {
    const health = await refresh();
    answer.model = health.model;
    if (health.problem) notice = `Still serving ${health.model}: ${health.problem}.`;
    if ($("text").value.trim()) {
      answer = await call("explain", {
        q: $("text").value,
        source: $("source").value,
        target: $("target").value,
        alternatives: ALTERNATIVES,
        api_key: $("key").value,
      });
      const doubts = Object.values(answer.translations[0].doubts);
      if (doubts.length) notice = `Check this translation: ${doubts.join("; ")}.`;
    }
  } catch (error) {
    notice = error.message;
  }
  if (turn !== asked) return; // A later question has been asked meanwhile.
  show("notice", notice);
  show("model", answer.model);
  present(answer.translations);
}

function translateSoon() {
  clearTimeout(timer);
  timer = setTimeout(translate, PAUSE_MS);
}

$("text").oninput = $("key").oninput = translateSoon;
$("source").onchange = $("target").onchange = () => {
  offerLanguages();
  translate();
};
translate();
