// The two language menus, and the button that swaps them.

import { $ } from "./element.js";

const AUTO = { code: "auto", name: "Detect language" };
const NAMES = new Intl.DisplayNames("en", { type: "language" });

let languages = [];
let detected = null;

const targetsOf = (source) => languages.find(({ code }) => code === source)?.targets ?? [];

/** The chosen direction, in which a detected language stands for `auto`. */
export function direction() {
  const source = $("source").value;
  return { source: source === AUTO.code ? (detected ?? source) : source, target: $("target").value };
}

/** Offer the server's `known` languages, and keep the present choices where they remain. */
export function offerLanguages(known = languages) {
  languages = known;
  const sources = languages.filter(({ targets }) => targets.length);
  offer($("source"), [...sources, AUTO]);
  const chosen = sources.filter(({ code }) => [code, AUTO.code].includes($("source").value));
  const targets = chosen.flatMap((language) => language.targets);
  offer($("target"), languages.filter(({ code }) => targets.includes(code)));
  showDetected(null);
}

export function showDetected(code) {
  detected = code;
  const name = code && (languages.find((each) => each.code === code)?.name ?? NAMES.of(code));
  $("source").lastChild.text = name ? `${name} (detected)` : AUTO.name;
  const { source, target } = direction();
  $("swap").hidden = !targetsOf(target).includes(source);
  $("text").lang = $("picked").lang = source === AUTO.code ? "" : source;
  $("translation").lang = $("alternatives").lang = target;
}

export function swapLanguages() {
  const { source, target } = direction();
  $("source").value = target;
  offerLanguages();
  $("target").value = source;
  showDetected(null);
}

function offer(select, choices) {
  const chosen = select.value;
  select.replaceChildren(
    ...choices.map(({ code, name }) => new Option(name, code, false, code === chosen)),
  );
  select.disabled = choices.length < 2;
}
