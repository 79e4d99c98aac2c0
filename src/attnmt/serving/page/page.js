// Translate the text or the file whenever it changes, and keep in step with the server.

import { call, latestOnly, Unavailable } from "./api.js";
import { $, element, show } from "./element.js";
import { direction, offerLanguages, showDetected, swapLanguages } from "./languages.js";
import { showSentences, showText } from "./sentences.js";

const ALTERNATIVES = 4;
const POLL_MS = 2000;
const PATIENCE_MS = 4000; // For /health, which never waits in a queue.
const PREVIEW_CHARACTERS = 200_000;
const PICKING_HINT = "Pick one to see its alternatives and attention.";

const nextSignal = latestOnly();
const notices = { server: null, request: null, stale: null }; // The first one that is set shows.
let settings = null;
let models = [];
let file = null; // The file that is open.
let translatedFile = null; // {name, blob, text}; a file that is not text has null.
let mustRetry = false;
let typing = null;

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const translatedText = () => (translatedFile ? translatedFile.text : $("translation").textContent);

function notify(changes) {
  show("notice", Object.values(Object.assign(notices, changes)).find(Boolean));
}

function fail(error) {
  mustRetry = error instanceof Unavailable;
  notify({ request: error.message });
}

/** Say what the output holds. While `busy`, that is an older translation. */
function report(status, busy = false) {
  $("status").textContent = status;
  $("output").ariaBusy = busy;
  $("copy").disabled = busy || !translatedText();
  $("download").disabled = busy || !(translatedFile || translatedText());
}

async function translate() {
  clearTimeout(typing);
  const signal = nextSignal();
  const text = $("text").value;
  mustRetry = !settings;
  if (!settings) return;
  let answer = { status: "", present: () => showText("") };
  try {
    if (file || text.trim()) {
      report("Translating…", true);
      const fields = { source: $("source").value, target: $("target").value };
      fields.api_key = $("key").value;
      const tooLong = text.length > settings.charLimit;
      const upload = file ?? (tooLong ? new File([text], "translation.txt") : null);
      answer = await (upload ? askForFile(upload, fields, signal) : askForText(text, fields, signal));
    }
    if (!signal.aborted) notify({ request: null });
  } catch (error) {
    if (!signal.aborted) fail(error);
  }
  if (signal.aborted) return;
  translatedFile = answer.file ?? null;
  showDetected(answer.detectedLanguage?.language ?? null);
  showModel();
  answer.present();
  report(mustRetry ? "Waiting for the server…" : answer.status, mustRetry);
}

async function askForText(q, fields, signal) {
  const { parts, detectedLanguage } = await call("sentences", { fields: { ...fields, q }, signal });
  const source = detectedLanguage?.language ?? fields.source;
  async function explain(sentence, signal) {
    const question = { ...fields, source, q, sentence, alternatives: ALTERNATIVES };
    try {
      const { translations } = await call("explain", { fields: question, signal });
      notify({ request: null });
      return translations;
    } catch (error) {
      if (!signal.aborted) fail(error);
      return null;
    }
  }
  return { detectedLanguage, status: describe(parts), present: () => showSentences(parts, explain) };
}

function describe(parts) {
  const sentences = parts.filter(({ source }) => source !== null);
  const doubtful = sentences.filter(({ doubts }) => Object.keys(doubts).length).length;
  const kept = parts.flatMap(({ source, doubts }) => (source === null ? Object.values(doubts) : []));
  const toCheck = doubtful ? `, ${doubtful.toLocaleString("en")} to check` : "";
  const count = sentences.length > 1 ? `${counted(sentences.length, "sentence")}${toCheck}.` : "";
  const copied = kept.length ? `${sentences.length ? "Some" : "The"} text was ${kept[0]}.` : "";
  return [count, count && PICKING_HINT, copied].filter(Boolean).join(" ");
}

async function askForFile(upload, fields, signal) {
  // A browser cannot send a file that has changed on disk, and a retry would never end.
  const bytes = await upload.arrayBuffer().catch(() => {
    throw new Error(`${upload.name} cannot be read: open it again.`);
  });
  const question = { ...fields, file: new File([bytes], upload.name) };
  const answer = await call("translate_file", { fields: question, signal });
  // Behind a proxy, the server may not know its own address.
  const path = answer.translatedFileUrl.split("/").slice(-3).join("/");
  const blob = await call(path, { signal, read: "blob" });
  const name = file ? decodeURIComponent(path.split("/").at(-1)) : upload.name;
  const text = await asText(blob);
  const isCut = text?.length > PREVIEW_CHARACTERS;
  return {
    detectedLanguage: answer.detectedLanguage,
    file: { name, blob, text },
    status: `${name} is ready to download.${isCut ? " Only its start is shown." : ""}`,
    present: () => showText(text?.slice(0, PREVIEW_CHARACTERS) ?? name),
  };
}

async function asText(blob) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(await blob.arrayBuffer());
  } catch {
    return null;
  }
}

/** Name the model of the chosen direction, or all that may answer while that is unknown. */
function showModel() {
  const { source, target } = direction();
  const leadsThere = ([from, to]) => to === target && [from, "auto"].includes(source);
  const able = models.filter(({ directions }) => directions.some(leadsThere));
  show("model", able.map(({ model }) => model).join(", "));
}

/** Notice that the server has gone, come back or switched to another version. */
async function poll() {
  try {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const health = await call("health", { signal });
    const versions = (list) => JSON.stringify(list.map(({ model, id }) => [model, id]));
    const hasChanged =
      versions(health.models) !== versions(models) ||
      health.api_key_required !== settings.keyRequired;
    if (hasChanged) {
      const routes = ["languages", "frontend/settings"].map((route) => call(route, { signal }));
      const [languages, latest] = await Promise.all(routes);
      [settings, models] = [latest, health.models];
      offerLanguages(languages);
      $("key-field").hidden = !settings.keyRequired;
      $("file").accept = settings.supportedFilesFormat.join();
    }
    const stale = health.problem && `Still serving ${health.model}: ${health.problem}.`;
    notify({ server: null, stale });
    if (hasChanged || mustRetry) translate();
  } catch (error) {
    notify({ server: error.message });
  }
  setTimeout(poll, POLL_MS);
}

function openFile(chosen) {
  file = chosen;
  $("file").value = "";
  $("file-name").textContent = file?.name ?? "";
  $("opened").hidden = !file;
  $("text").hidden = Boolean(file);
  if (!file) $("text").focus();
  translate();
}

async function copy() {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(translatedText());
  } else {
    // A page served over plain HTTP to another machine has only the older way.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", translatedText());
      event.preventDefault();
    };
    document.addEventListener("copy", fill, { once: true });
    document.execCommand("copy");
  }
  $("copy").textContent = "Copied";
  setTimeout(() => ($("copy").textContent = "Copy"), 1500);
}

function download() {
  const { name = "translation.txt", blob = new Blob([translatedText()]) } = translatedFile ?? {};
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}

$("text").oninput = $("key").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(translate, settings?.frontendTimeout);
};
$("source").onchange = $("target").onchange = () => {
  offerLanguages();
  translate();
};
$("swap").onclick = () => {
  if (!file && !$("copy").disabled) $("text").value = translatedText();
  swapLanguages();
  translate();
};
$("open").onclick = () => $("file").click();
$("file").onchange = () => $("file").files.length && openFile($("file").files[0]);
$("close").onclick = () => openFile(null);
document.ondragover = document.ondrop = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  if (event.type === "drop") openFile(event.dataTransfer.files[0]);
};
$("copy").onclick = () => copy().catch(() => notify({ request: "The browser refused to copy." }));
$("download").onclick = download;
poll();
