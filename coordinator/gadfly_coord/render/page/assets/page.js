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
  const groups = all("[data-group]").flatMap((element) => {
    const member = ["[data-item]", "[data-part]"].find((one) => element.querySelector(one));
    return member ? [{ element, member }] : [];
  });
  return { items, loose, groups };
}

function filter() {
  index ??= indexed();
  const words = form.elements.words.value.trim().toLowerCase();
  const kind = form.elements.kind?.value ?? "";
  // With one frame on the page, it is the inputs that are chosen among.
  const alone = form.dataset.noun === "input";
  const shown = [];
  const matches = [];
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
    if (alone ? words || kind : !named) matches.push(parts.slice(0, 20));
  }
  for (const part of index.loose) part.element.hidden = !part.words.includes(words);
  for (const { element, member } of index.groups) {
    element.hidden = !element.querySelector(`${member}:not([hidden])`);
  }
  if (words) matches.push(index.loose.filter((part) => !part.element.hidden).slice(0, 20));
  for (const details of opened) details.open = false;
  opened = matches.flat().flatMap(({ element }) => unfold(element, ".more"));
  announce(shown.flat().length, words || kind);
}

function announce(count, isFiltered) {
  const said = `${count.toLocaleString("en")} ${form.dataset.noun}${count === 1 ? "" : "s"}`;
  form.querySelector("output").value = isFiltered ? said : "";
}

function unfold(element, folds = "details") {
  const unfolded = [];
  for (let details; (details = element.closest(`${folds}:not([open])`)); ) {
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
