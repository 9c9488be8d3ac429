// The page is whole without this script, which adds the filter and makes links open their target.
//
// data-item   a frame, or a line of the document; data-words is the text that names it
// data-part   an input or case, within an item or on its own
// data-group  anything that is hidden once all within it is
// data-kind   what the filter's menu chooses by
"use strict";

const form = document.querySelector(".filter");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const wordsOf = (element) => element?.textContent.toLowerCase() ?? "";
let index;
let opened = [];

function indexed() {
  const items = all("[data-item]").map((element) => ({
    element,
    words: wordsOf(element.querySelector("[data-words]")),
    parts: all("[data-part]", element).map((part) => ({
      element: part,
      words: wordsOf(part),
      kind: part.closest("[data-kind]")?.dataset.kind,
    })),
  }));
  const loose = all("[data-part]:not([data-item] *)").map((element) => ({ element, words: wordsOf(element) }));
  return { items, loose, groups: all("[data-group]").reverse() };
}

function filter() {
  index ??= indexed();
  const words = form.elements.words.value.trim().toLowerCase();
  const kind = form.elements.kind?.value ?? "";
  // With one frame on the page, it is the inputs that are chosen among.
  const alone = form.dataset.noun === "input";
  const shown = [];
  for (const item of index.items) {
    const named = item.words.includes(words);
    for (const part of item.parts) {
      const otherKind = alone && kind !== "" && part.kind !== kind;
      part.element.hidden = otherKind || !(named || part.words.includes(words));
    }
    const parts = item.parts.filter((part) => !part.element.hidden);
    const otherKind = kind !== "" && item.element.dataset.kind !== kind;
    item.element.hidden = !alone && (otherKind || !(named || parts.length));
    if (!item.element.hidden) shown.push(alone ? parts : item);
  }
  for (const part of index.loose) part.element.hidden = !part.words.includes(words);
  for (const group of index.groups) {
    const member = group.querySelector("[data-item]") ? "[data-item]" : "[data-part]";
    group.hidden = !group.querySelector(`${member}:not([hidden])`);
  }
  const found = shown.flat();
  const loose = words ? index.loose.filter((part) => !part.element.hidden) : [];
  const count = `${found.length.toLocaleString("en")} ${form.dataset.noun}${found.length === 1 ? "" : "s"}`;
  form.querySelector("output").value = words || kind ? count : "";
  bringOut(words || kind ? [...found.slice(0, 20), ...loose.slice(0, 20)] : []);
}

function bringOut(matches) {
  for (const details of opened) details.open = false;
  opened = matches.flatMap(({ element }) => unfold(element.parentElement));
}

function unfold(element) {
  const unfolded = [];
  for (let details; (details = element.closest("details:not([open])")); ) {
    details.open = true;
    unfolded.push(details);
  }
  return unfolded;
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) {
    form.reset();
    filter();
  }
  unfold(target);
  target.scrollIntoView();
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("change", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
}
addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
