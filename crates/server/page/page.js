// The page of `hiero serve`. Users' text is only ever set as a value or as a text node.
"use strict";

const ALTERNATIVES = 4;
// How long typing must pause before the text is translated.
const PAUSE_MS = 250;

const byId = (id) => document.getElementById(id);
const [source, target, teach] = ["source", "target", "teach"].map(byId);

let settings = { directions: [], suggestions: false };
// The number of the latest request. The answer to an earlier one is dropped.
let latest = 0;
// The text that the translation on the page is of, or null while there is none.
let translated = null;
let timer;

function say(message, isError = false) {
  byId("status").textContent = message;
  byId("status").classList.toggle("error", isError);
}

async function call(path, fields) {
  const direction = settings.directions[byId("direction").selectedIndex];
  const body = direction && {
    ...fields,
    source: direction.source.code,
    target: direction.target.code,
    api_key: byId("token").value,
  };
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("the server does not answer");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function updateButton() {
  teach.disabled = !settings.suggestions || translated !== source.value || !target.value.trim();
}

async function translate(messageWhenDone = "") {
  const [number, text] = [++latest, source.value];
  let answer = { translatedText: "", alternatives: [], links: [], unknownWords: [] };
  let failure;
  try {
    if (text.trim()) answer = await call("translate", { q: text, alternatives: ALTERNATIVES, links: true });
  } catch (error) {
    failure = error;
  }
  if (number !== latest) return;
  translated = failure || !text.trim() ? null : text;
  target.value = answer.translatedText;
  showLinks(text, answer);
  showAlternatives(answer.alternatives);
  say(failure ? `Not translated: ${failure.message}.` : messageWhenDone, Boolean(failure));
  updateButton();
}

function showAlternatives(alternatives) {
  const item = (text) => {
    const button = Object.assign(document.createElement("button"), { type: "button", dir: "auto", textContent: text });
    button.addEventListener("click", () => {
      target.value = text;
      target.focus();
      updateButton();
    });
    const item = document.createElement("li");
    item.append(button);
    return item;
  };
  byId("alternatives").replaceChildren(...alternatives.map(item));
  byId("others").hidden = alternatives.length === 0;
}

// Writes `text` into `row` with a span for each of `ranges`, which count characters. Returns the
// spans by their starts.
function showWords(row, text, ranges) {
  const [characters, spans] = [Array.from(text.replace(/[\r\n\t]/g, " ")), new Map()];
  let shown = 0;
  row.replaceChildren();
  for (const [start, end] of [...ranges].sort((one, other) => one[0] - other[0])) {
    if (start < shown) continue;
    const span = document.createElement("span");
    span.textContent = characters.slice(start, end).join("");
    row.append(characters.slice(shown, start).join(""), span);
    spans.set(start, span);
    shown = end;
  }
  row.append(characters.slice(shown).join(""));
  return spans;
}

function showLinks(text, { translatedText, links, unknownWords }) {
  byId("alignment").hidden = links.length === 0;
  byId("unknown").hidden = unknownWords.length === 0;
  const sourceWords = showWords(byId("source-words"), text, [...links.map((link) => link[0]), ...unknownWords]);
  const targetWords = showWords(byId("target-words"), translatedText, links.map((link) => link[1]));
  for (const [start] of unknownWords) sourceWords.get(start)?.classList.add("unknown");

  const svg = byId("lines");
  svg.replaceChildren();
  const pairs = links.map(([from, to]) => [sourceWords.get(from[0]), targetWords.get(to[0])]);
  const left = svg.getBoundingClientRect().left;
  const centre = (word) => word.getBoundingClientRect().left + word.offsetWidth / 2 - left;
  // All words are measured before any line is added, so that the page is laid out once.
  const measured = pairs.filter((words) => words.every(Boolean)).map((words) => [words, words.map(centre)]);
  for (const [words, [x1, x2]] of measured) {
    const line = document.createElementNS(svg.namespaceURI, "line");
    for (const [name, value] of Object.entries({ x1, y1: "5%", x2, y2: "95%" })) line.setAttribute(name, value);
    svg.append(line);
    const light = (isLit) => () => [line, ...words].forEach((part) => part.classList.toggle("lit", isLit));
    for (const word of words) {
      word.addEventListener("pointerenter", light(true));
      word.addEventListener("pointerleave", light(false));
    }
  }
}

async function learn() {
  teach.disabled = true;
  try {
    await call("suggest", { q: translated, s: target.value });
    await translate("Learned. Sentences like this one will use it too.");
  } catch (error) {
    say(`Not learned: ${error.message}.`, true);
    updateButton();
  }
}

function translateSoon() {
  clearTimeout(timer);
  timer = setTimeout(translate, PAUSE_MS);
  updateButton();
}

async function start() {
  settings = await call("frontend/settings");
  const name = ({ source, target }) =>
    source.code === "und" ? "The model’s languages" : `${source.name} → ${target.name}`;
  byId("direction").append(...settings.directions.map((direction) => new Option(name(direction))));
  byId("token").hidden = !settings.keyRequired;
  byId("hint").textContent = settings.suggestions
    ? "Correct it first, if it needs that."
    : "To teach it corrections, start the server with --learn.";
  source.addEventListener("input", translateSoon);
  byId("token").addEventListener("input", translateSoon);
  byId("direction").addEventListener("change", () => {
    translated = null;
    translateSoon();
  });
  target.addEventListener("input", updateButton);
  teach.addEventListener("click", learn);
  await translate();
}

start().catch((error) => say(`The page cannot start: ${error.message}.`, true));
