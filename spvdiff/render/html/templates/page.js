// Lighting ids, and moving between changes. The page reads, folds and links without this.
"use strict";
document.documentElement.classList.add("scripted");

const LINES = ".rows :is(code, del, ins):not(.prose)";
const ROWS = ".chunk > [id]";
const TOKENS = /("(?:\\.|[^"\\])*")|(%\w+)|\bOp[A-Z]\w*/gs;
const KEYWORDS = "if|else|for|while|do|once|continuing|switch|case|default|break|continue|return|discard|goto|struct|layout";
const STATEMENT_TOKENS = new RegExp(
  `("(?:\\\\.|[^"\\\\])*")|(?<![.\\w])(?:(?!(?:${KEYWORDS})\\b)([A-Za-z_]\\w*)|(?:${KEYWORDS})\\b)`, "g",
);
const READING_LINE = 0.3; // how far down the window a change is put

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const scopeOf = (element) => element.closest("[data-scope]").dataset.scope;
const inScope = (scope, selector) =>
  all("[data-scope]").flatMap((part) => (part.dataset.scope === scope ? all(selector, part) : []));
const resultOf = (line) => /^ *(%\w+) = /.exec(line.textContent)?.[1];
const tokensOf = (line) => (line.matches(".glsl") ? STATEMENT_TOKENS : TOKENS);
const textsOf = (line) =>
  [...line.childNodes].filter((node) => node.tagName !== "SMALL").map((node) => node.firstChild ?? node);
const viewSwitch = document.getElementById("as-instructions");

// Ids get their own elements only as they come into view, so that a long page opens at once.
function markTokens(line) {
  let result = resultOf(line);
  for (const text of textsOf(line).filter((node) => node.nodeType === Node.TEXT_NODE)) {
    const pieces = document.createDocumentFragment();
    let done = 0;
    for (const { 0: token, 1: string, 2: id, index } of text.data.matchAll(tokensOf(line))) {
      const span = document.createElement("span");
      span.textContent = token;
      if (id) span.dataset.id = id;
      if (id?.startsWith("%")) span.tabIndex = 0;
      if (!id) span.className = string ? "string" : "opcode";
      else if (id === result) [span.className, result] = ["defines", null];
      pieces.append(text.data.slice(done, index), span);
      done = index + token.length;
    }
    pieces.append(text.data.slice(done));
    text.replaceWith(pieces);
  }
}

// A graph that is larger than its frame starts at its first change.
function showFirstChange(canvas) {
  const frame = canvas.getBoundingClientRect();
  const box = (canvas.querySelector(".box:not(.same)") ?? canvas).getBoundingClientRect();
  const top = box.bottom > frame.bottom ? box.y - frame.y - frame.height / 2 : 0;
  canvas.scrollTo(box.x + box.width / 2 - frame.x - frame.width / 2, top);
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      if (target.matches(".canvas")) showFirstChange(target);
      else all(LINES, target).forEach(markTokens);
    }
  },
  { rootMargin: "100%" },
);
all(".chunk, .canvas").forEach((element) => watcher.observe(element));

const indexes = new Map();

// For each id of a scope, the lines that define it and the rows that use it, folded ones too.
function lookUp(span) {
  const scope = scopeOf(span);
  if (!indexes.has(scope)) {
    const index = new Map();
    for (const line of inScope(scope, LINES)) {
      const text = textsOf(line).map((node) => node.textContent).join("");
      let result = resultOf(line);
      for (const { 2: id } of text.matchAll(tokensOf(line))) {
        if (!id) continue;
        if (!index.has(id)) index.set(id, { definitions: [], uses: new Set() });
        if (id === result) index.get(id).definitions.push(line);
        else index.get(id).uses.add(line.closest(ROWS));
        result = null;
      }
    }
    indexes.set(scope, index);
  }
  return indexes.get(scope).get(span.dataset.id) ?? { definitions: [], uses: new Set() };
}

function light(span) {
  all(".lit").forEach((lit) => lit.classList.remove("lit"));
  const bar = document.getElementById("definition");
  bar.hidden = true;
  if (!span) return;
  inScope(scopeOf(span), `[data-id="${span.dataset.id}"]`).forEach((use) => use.classList.add("lit"));
  const { definitions, uses } = lookUp(span);
  const folds = [...uses].map((row) => row.closest(".fold:not([open])")).filter(Boolean);
  folds.forEach((fold) => fold.firstElementChild.classList.add("lit"));
  const marks = { CODE: "", DEL: "− ", INS: "+ " };
  const texts = new Set(definitions.map((line) => marks[line.tagName] + line.textContent.trim()));
  if (folds.length) texts.add(`used in ${uses.size} of these lines, ${folds.length} of them folded`);
  bar.textContent = [...texts].join("\n");
  bar.hidden = !texts.size;
}

// Shows a row or a section, in whichever view and fold it is, and marks it as the place.
function goTo(element) {
  const place = element.closest(ROWS) ?? element;
  const view = place.closest(".view");
  if (view) viewSwitch.checked = view.matches(".instructions");
  all(".enlarge input").forEach((box) => (box.checked = false));
  for (let fold = place; (fold = fold.parentElement.closest("details")); ) fold.open = true;
  all(".here").forEach((here) => here.classList.remove("here"));
  place.classList.add("here");
  const top = place.matches(ROWS) ? innerHeight * READING_LINE : headerBottom() + 8;
  hold(place, top);
}

const headerBottom = () => document.querySelector("header").getBoundingClientRect().bottom;

// What is laid out late changes the page's height, so the place is found again for a few frames.
let held = null;
function hold(element, top, frames = 3) {
  held = element;
  element.scrollIntoView();
  scrollBy(0, element.getBoundingClientRect().top - top);
  if (frames) requestAnimationFrame(() => held === element && hold(element, top, frames - 1));
}

// The marked place while it is in view, and otherwise what is at the top of the window.
function currentPlace() {
  const here = document.querySelector(".here");
  const box = here?.checkVisibility() && here.getBoundingClientRect();
  if (box && box.top >= 0 && box.top < innerHeight) return here;
  for (let y = headerBottom() + 1; y < innerHeight; y += 16) {
    const found = document.elementFromPoint(innerWidth / 3, y)?.closest(`${ROWS}, .fold`);
    if (found) return found;
  }
  return null;
}

const isShown = (row) =>
  !row.closest("[hidden]") && (!row.closest(".view") || Boolean(row.closest(".instructions")) === viewSwitch.checked);

// By the order of the page, since a section that is far away has no true position yet.
function step(forwards) {
  const from = currentPlace();
  const starts = all(".change:not(.change + .change)").filter(isShown);
  const lies = (row, way) => from.compareDocumentPosition(row) & way;
  const isNext = (row) =>
    !from || lies(row, Node.DOCUMENT_POSITION_FOLLOWING) || (row === from && !from.matches(".here"));
  const row = forwards
    ? starts.find(isNext)
    : from && starts.findLast((start) => lies(start, Node.DOCUMENT_POSITION_PRECEDING));
  if (!row) return;
  history.replaceState(null, "", `#${row.id}`);
  goTo(row);
}

// Both places get an entry in the history, so that Back returns to the line that was left.
function jumpToDefinition(span) {
  const [line] = lookUp(span).definitions;
  if (!line) return;
  const [from, to] = [span.closest(ROWS), line.closest(ROWS)];
  history.replaceState(null, "", `#${from.id}`);
  if (to !== from) history.pushState(null, "", `#${to.id}`);
  goTo(line);
}

function followAddress() {
  const element = document.getElementById(location.hash.slice(1));
  if (element) goTo(element);
}

// The other view opens at the same function.
function afterSwitching(part) {
  const name = (section) => section.querySelector("h3").textContent;
  const views = part ? all(".view", part.closest(".view").parentElement) : [];
  const other = views.find((view) => !view.contains(part));
  const twin = other && (all(".part", other).find((section) => name(section) === name(part)) ?? other);
  if (twin && scrollY) hold(twin, headerBottom() + 8);
}

// It stays selected, for a browser that keeps its clipboard from the page.
function copy(code, button) {
  getSelection().selectAllChildren(code);
  navigator.clipboard?.writeText(code.textContent).then(() => (button.textContent = "Copied"), () => {});
}

let partInView = null;
const notePart = () => (partInView = currentPlace()?.closest(".view .part"));

document.addEventListener("mouseover", ({ target }) => light(target.closest("[data-id]")));
document.addEventListener("focusin", ({ target }) => light(target.closest("[data-id]")));
addEventListener("wheel", () => (held = null), { passive: true });

document.addEventListener("mousedown", ({ target }) => {
  const line = target.closest(".chunk > p > :is(code, del, ins)");
  document.body.className = !line ? "" : line.nextSibling ? "selecting-old" : "selecting-new";
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  const element = link && document.getElementById(link.getAttribute("href").slice(1));
  if (element && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    history.pushState(null, "", `#${element.id}`);
    goTo(element);
  }
  if (event.target.matches(".copy")) copy(event.target.previousElementSibling, event.target);
  const span = event.target.closest(".rows [data-id]");
  if (span && getSelection().isCollapsed) jumpToDefinition(span);
});

document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
  if (ctrlKey || metaKey || altKey || target.closest("form")) return;
  if (key === "n" || key === "p") step(key === "n");
  if (key === "Enter" && target.matches(".rows [data-id]")) jumpToDefinition(target);
  if (key === "Escape") all(".enlarge input").forEach((box) => (box.checked = false));
  if (key === "v" && viewSwitch) {
    notePart();
    viewSwitch.click();
  }
});

history.scrollRestoration = location.hash ? "manual" : "auto";
addEventListener("popstate", followAddress);
addEventListener("load", followAddress);
viewSwitch?.parentElement.addEventListener("pointerdown", notePart);
viewSwitch?.addEventListener("change", () => afterSwitching(partInView));
document.getElementById("tools").hidden = !document.querySelector(".change");
document.getElementById("next").onclick = () => step(true);
document.getElementById("previous").onclick = () => step(false);
document.getElementById("unfold").onclick = ({ target }) => {
  const open = target.textContent === "Unfold all";
  const seen = currentPlace();
  const place = (!open && seen?.closest(".fold")) || seen;
  const top = place && Math.max(place.getBoundingClientRect().top, headerBottom());
  all(".fold").forEach((fold) => (fold.open = open));
  target.textContent = open ? "Fold all" : "Unfold all";
  if (place && scrollY) hold(place, top);
};
