// This adds the filter, the requests, and links that open their target. The rest works without it.
//
// noscript     evidence, which costs nothing to load until its fold is opened
// data-from    a fold that shows the evidence with this id, which is written elsewhere
// data-item    what the filter shows or hides, by its noun; data-kind is its state
// data-part    a case or an input within an item
// data-words   the user's own text, which is all that the filter reads
// data-also    the ids of others whose words count as this one's
// data-group   anything that is hidden once all within it is
// data-sheet   the number of a request; data-sheets has an input's, one for each trial
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) element.append(child);
  return element;
};

// Evidence

function inflate(details) {
  for (const held of all(":scope > noscript:not([hidden])", details)) {
    held.insertAdjacentHTML("afterend", held.textContent);
    held.hidden = true;
  }
  if (details.dataset.from) {
    details.firstElementChild.insertAdjacentHTML("afterend", byId(details.dataset.from).textContent);
    delete details.dataset.from;
  }
}

function opened(details) {
  const shown = [details, ...all("[data-from][open]", details)];
  shown.filter((one) => !one.closest("details:not([open])")).forEach(inflate);
}

addEventListener("toggle", ({ target }) => opened(target), true);

// Requests

const dialog = document.querySelector("dialog");
const choice = dialog.querySelector("select");
let packed;

const sentences = (text) => text.match(/[^\n.。]*[.。]?\n*/g).filter(Boolean); // as the sheets are cut

function partsOf(sheet, input) {
  packed ??= JSON.parse(byId("sheets").textContent);
  const pairs = (list) => list.flatMap((one, at) => (at % 2 ? [] : [[one, list[at + 1]]]));
  const stretches = (text) => pairs(packed.texts[text]).flatMap((ends) => packed.pieces.slice(...ends));
  const pieces = (text) => (text === null ? sentences(input) : stretches(text));
  return pairs(packed.sheets[sheet]).map(([name, text]) => [pieces(name).join(""), pieces(text)]);
}

// Side by side, each scrolled to where they first differ, with what only one has marked.
function showSheets(sides, input) {
  const sheets = sides.map(([, sheet]) => partsOf(sheet, input));
  const panes = sheets.map((parts, at) => {
    const other = new Set(sheets.at(at - 1).flatMap(([, pieces]) => pieces));
    const marked = (piece) => (other.has(piece) ? piece : make("mark", {}, piece));
    const blocks = parts.flatMap(([name, pieces]) => [
      make("h4", {}, name),
      make("div", { className: "source" }, pieces.map(marked)),
    ]);
    return make("div", { className: "pane", tabIndex: 0 }, blocks);
  });
  const sections = panes.map((pane, at) => make("section", {}, make("h3", {}, sides[at][0]), pane));
  dialog.querySelector(".sides").replaceChildren(...sections);
  if (!dialog.open) dialog.showModal();
  const first = Math.min(...panes.map((pane) => pane.querySelector("mark")?.offsetTop ?? Infinity));
  for (const pane of panes) pane.scrollTop = first - pane.clientHeight / 3;
}

function showRequest(button) {
  const sides = all("[data-sheet]", button.closest(".evidence"));
  choice.hidden = true;
  showSheets(sides.map((side) => [side.querySelector("h3").textContent, side.dataset.sheet]));
}

function showTrial(button) {
  const own = button.closest("[data-sheets]");
  const inputs = own ? [own] : all("[data-sheets]:not([hidden])", button.closest(".votes"));
  const buttons = new Set([button.parentElement.querySelector("[data-trial]"), button]);
  const title = (one) => one.dataset.title ?? `${one.children[0].textContent} (${one.children[1].textContent})`;
  choice.replaceChildren(...inputs.map((one) => make("option", {}, one.querySelector("code").textContent)));
  choice.hidden = false;
  choice.onchange = () => {
    const input = inputs[choice.selectedIndex];
    const sheets = input.dataset.sheets.split(" ");
    const sides = [...buttons].map((one) => [title(one), sheets[one.dataset.trial]]);
    showSheets(sides, input.querySelector(".text").textContent);
  };
  choice.onchange();
}

// The filter

const form = document.querySelector(".filter");
let index;
let unfolded = [];

function indexed() {
  const own = new Map();
  for (const text of all("[data-words]")) {
    const holder = text.closest("[data-item], [data-part]");
    own.set(holder, `${own.get(holder) ?? ""}${plain(text.textContent)}\n`);
  }
  const entry = (element) => {
    const others = element.dataset.also?.split(" ").filter(Boolean).map(byId) ?? [];
    return { element, words: [element, ...others].map((one) => own.get(one) ?? "").join("") };
  };
  const items = all("[data-item]").map((one) => ({ ...entry(one), parts: all("[data-part]", one).map(entry) }));
  const groups = all("[data-group]").flatMap((element) => {
    const member = ["[data-item]", "[data-part]"].find((one) => element.querySelector(one));
    return member ? [{ element, member }] : [];
  });
  return { items, groups };
}

const plain = (text) => text.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "").replace(/\s+/g, " ");

// Each word, or quoted phrase, must start a word of the text. A number must be whole.
function patternsOf(query) {
  return [...plain(query).matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, phrase = word]) => {
    const start = /^[a-z\d]/.test(phrase) ? "(?<![a-z\\d])" : "";
    const end = /\d$/.test(phrase) ? "(?!\\d)" : "";
    return new RegExp(start + phrase.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + end);
  });
}

function filter() {
  index ??= indexed();
  const patterns = patternsOf(form.words.value);
  const kind = form.kind.value;
  const counts = new Map();
  const matches = [];
  for (const { element, words, parts } of index.items) {
    const lacking = patterns.filter((one) => !one.test(words));
    for (const part of parts) part.element.hidden = !lacking.every((one) => one.test(part.words));
    const found = lacking.length ? parts.filter((part) => !part.element.hidden) : [{ element }];
    const { item: noun, kind: own } = element.dataset;
    element.hidden = !found.length || ![`${noun}: ${own}`, ""].includes(kind);
    counts.set(noun, (counts.get(noun) ?? 0) + !element.hidden);
    if (!element.hidden && (patterns.length || kind)) matches.push(...found.slice(0, 20));
  }
  for (const { element, member } of index.groups) {
    element.hidden = !element.querySelector(`${member}:not([hidden])`);
  }
  for (const details of unfolded) details.open = false;
  unfolded = matches.slice(0, 200).flatMap(({ element }) => unfold(element, ".more"));
  const said = [...counts].map(([noun, count]) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`);
  form.querySelector("output").value = patterns.length || kind ? said.join(", ") : "";
}

function setFilter(words, kind) {
  if (!form || (form.words.value === words && form.kind.value === kind)) return;
  [form.words.value, form.kind.value] = [words, kind];
  filter();
}

// Links. Back returns to the link that was followed, under the filter that showed it.

const followed = new Map();

function unfold(element, folds = "details") {
  const closed = [];
  for (let details; (details = element.closest(`${folds}:not([open])`)); ) {
    details.open = true;
    closed.push(details);
  }
  closed.forEach(opened);
  return closed;
}

function reveal() {
  const target = byId(location.hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) setFilter("", "");
  unfold(target);
  target.scrollIntoView();
  target.querySelector(":scope > summary")?.focus({ preventScroll: true });
}

function follow(link) {
  if (link.hash === location.hash) return reveal();
  const key = Math.random();
  followed.set(key, [link, link.getBoundingClientRect().top, form?.words.value, form?.kind.value]);
  history.scrollRestoration = "manual";
  history.replaceState(key, "");
}

function arrive() {
  if (!followed.has(history.state)) return reveal();
  const [link, top, words, kind] = followed.get(history.state);
  setFilter(words, kind);
  unfold(link);
  link.focus();
  scrollBy(0, link.getBoundingClientRect().top - top);
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("change", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
}
addEventListener("click", ({ target }) => {
  const control = target.closest("a, [data-request], [data-trial]");
  if (target === dialog) dialog.close();
  else if (control) (control.hash ? follow : control.dataset.trial ? showTrial : showRequest)(control);
});
addEventListener("hashchange", arrive);
reveal();
