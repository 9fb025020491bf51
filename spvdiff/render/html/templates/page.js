// Lighting ids, and moving between changes. The page reads, folds and links without this.
"use strict";

const LINES = ".rows p > :is(code, del, ins):not(.prose)";
const TOKENS = /("(?:\\.|[^"\\])*")|(%\w+)|\bOp[A-Z]\w*/gs;
const READING_LINE = 0.3; // how far down the window a change is put

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const scopeOf = (element) => element.closest("[data-scope]").dataset.scope;
const inScope = (scope, selector) =>
  all("[data-scope]").flatMap((part) => (part.dataset.scope === scope ? all(selector, part) : []));
const resultOf = (line) => /^ *(%\w+) = /.exec(line.textContent)?.[1];

// Ids get their own elements only as they come into view, so that a long page opens at once.
function markTokens(line) {
  let result = resultOf(line);
  const texts = [...line.childNodes].filter((node) => node.tagName !== "SMALL").map((node) => node.firstChild ?? node);
  for (const text of texts.filter((node) => node.nodeType === Node.TEXT_NODE)) {
    const pieces = document.createDocumentFragment();
    let done = 0;
    for (const { 0: token, 1: string, 2: id, index } of text.data.matchAll(TOKENS)) {
      const span = document.createElement("span");
      span.textContent = token;
      if (id) span.dataset.id = id;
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

const definitionsByScope = new Map();

function definitions(span) {
  const scope = scopeOf(span);
  if (!definitionsByScope.has(scope)) {
    const found = new Map();
    for (const line of inScope(scope, LINES)) {
      const id = resultOf(line);
      if (id) found.set(id, [...(found.get(id) ?? []), line]);
    }
    definitionsByScope.set(scope, found);
  }
  return definitionsByScope.get(scope).get(span.dataset.id) ?? [];
}

function light(span) {
  all(".lit").forEach((lit) => lit.classList.remove("lit"));
  const bar = document.getElementById("definition");
  const marks = { CODE: "", DEL: "− ", INS: "+ " };
  const lines = span ? definitions(span) : [];
  const texts = new Set(lines.map((line) => marks[line.tagName] + line.textContent.trim()));
  bar.textContent = [...texts].join("\n");
  bar.hidden = !texts.size;
  if (!span) return;
  const uses = inScope(scopeOf(span), `[data-id="${span.dataset.id}"]`);
  uses.forEach((use) => use.classList.add("lit"));
}

function unfoldAround(element) {
  for (let fold = element; (fold = fold?.parentElement.closest("details")); ) fold.open = true;
}

function goTo(row) {
  unfoldAround(row);
  all(".here").forEach((here) => here.classList.remove("here"));
  row.classList.add("here");
  scrollBy(0, row.getBoundingClientRect().top - innerHeight * READING_LINE);
}

// From the marked row while it is in view, and otherwise from the edge of the window.
function step(forwards) {
  const top = (row) => row.getBoundingClientRect().top;
  const here = all(".here").map(top).find((y) => y >= 0 && y < innerHeight);
  const starts = all(".change:not(.change + .change)");
  const row = forwards
    ? starts.find((start) => top(start) > (here ?? 0))
    : starts.findLast((start) => top(start) < (here ?? 0));
  if (row) goTo(row);
}

document.addEventListener("mouseover", ({ target }) => light(target.closest("[data-id]")));

document.addEventListener("mousedown", ({ target }) => {
  const line = target.closest(".rows p > :is(code, del, ins)");
  document.body.className = !line ? "" : line.nextSibling ? "selecting-old" : "selecting-new";
});

document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[href]");
  if (link) unfoldAround(document.getElementById(link.getAttribute("href").slice(1)));
  const span = target.closest(".rows [data-id]");
  const line = span && getSelection().isCollapsed && definitions(span)[0];
  if (line) goTo(line.parentElement);
});

document.addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if ((key === "n" || key === "p") && !(ctrlKey || metaKey || altKey)) step(key === "n");
});

document.getElementById("tools").hidden = !document.querySelector(".change");
document.getElementById("next").onclick = () => step(true);
document.getElementById("previous").onclick = () => step(false);
document.getElementById("unfold").onclick = ({ target }) => {
  const open = target.textContent === "Unfold all";
  all(".rows details").forEach((fold) => (fold.open = open));
  target.textContent = open ? "Fold all" : "Unfold all";
};
