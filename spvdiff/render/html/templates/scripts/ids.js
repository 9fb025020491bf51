// Lighting an id's uses, showing its definition, and going there.
const LINES = ".rows :is(code, del, ins):not(.prose)";
const TOKENS = /("(?:\\.|[^"\\])*")|(%\w+)|\bOp[A-Z]\w*/gs;
const KEYWORDS = "if|else|for|while|do|once|continuing|switch|case|default|break|continue|return|discard|goto|struct|layout";
const STATEMENT_TOKENS = new RegExp(
  `("(?:\\\\.|[^"\\\\])*")|(?<![.\\w])(?:(?!(?:${KEYWORDS})\\b)([A-Za-z_]\\w*)|(?:${KEYWORDS})\\b)`, "g",
);

const resultOf = (line) => /^ *(%\w+) = /.exec(line.textContent)?.[1];
const tokensOf = (line) => (line.matches(".glsl") ? STATEMENT_TOKENS : TOKENS);
const textsOf = (line) =>
  [...line.childNodes].filter((node) => node.tagName !== "SMALL").map((node) => node.firstChild ?? node);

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

// An id means one thing in all of its module, in both views. A name does so only in its section.
function partsInScope(span) {
  const part = span.closest(".part");
  if (!span.dataset.id.startsWith("%")) return [part];
  return all(".part").filter((other) => other.dataset.module === part.dataset.module);
}

const indexes = new Map();

// For each id of a section, the lines that define it and the rows that use it, folded ones too.
function indexOf(part) {
  if (!indexes.has(part)) {
    const index = new Map();
    for (const line of all(LINES, part)) {
      const text = textsOf(line).map((node) => node.textContent).join("");
      let result = line.matches(".abridged") ? null : resultOf(line);
      for (const { 2: id } of text.matchAll(tokensOf(line))) {
        if (!id) continue;
        if (!index.has(id)) index.set(id, { definitions: [], uses: new Set() });
        if (id === result) index.get(id).definitions.push(line);
        else index.get(id).uses.add(line.closest(ROWS));
        result = null;
      }
    }
    indexes.set(part, index);
  }
  return indexes.get(part);
}

// The definitions in either view, and the uses in the span's own.
function lookUp(span) {
  const found = partsInScope(span).flatMap((part) => indexOf(part).get(span.dataset.id) ?? []);
  const uses = found.flatMap(({ uses }) => [...uses]);
  return {
    definitions: found.flatMap(({ definitions }) => definitions),
    uses: uses.filter((row) => row.closest(".view") === span.closest(".view")),
  };
}

function light(span) {
  all(".lit").forEach((lit) => lit.classList.remove("lit"));
  const bar = byId("definition");
  bar.hidden = true;
  if (!span) return;
  for (const part of partsInScope(span)) {
    all(`[data-id="${CSS.escape(span.dataset.id)}"]`, part).forEach((use) => use.classList.add("lit"));
  }
  const { definitions, uses } = lookUp(span);
  span.classList.toggle("leads", definitions.length > 0);
  const folds = uses.map((row) => row.closest(".fold:not([open])")).filter(Boolean);
  folds.forEach((fold) => fold.firstElementChild.classList.add("lit"));
  const marks = { CODE: "", DEL: "− ", INS: "+ " };
  const texts = new Set(definitions.map((line) => marks[line.tagName] + line.textContent.trim()));
  if (folds.length) texts.add(`used in ${uses.length} of these lines, ${folds.length} of them folded`);
  bar.textContent = [...texts].join("\n");
  bar.hidden = !texts.size;
}

// It stays in a row or a statement that has the definition, and otherwise prefers the instructions.
function jumpToDefinition(span) {
  const { definitions } = lookUp(span);
  const from = span.closest(ROWS);
  const line = definitions.find((line) => !line.closest(".statements")) ?? definitions[0];
  if (!line) return;
  markPlace(from);
  if (!definitions.some((line) => from.contains(line))) visit(line);
}

whenNear(all(".chunk"), (chunk) => all(LINES, chunk).forEach(markTokens));
document.addEventListener("mouseover", ({ target }) => light(target.closest("[data-id]")));
document.addEventListener("focusin", ({ target }) => light(target.closest("[data-id]")));
document.addEventListener("click", ({ target }) => {
  const span = target.closest(".rows [data-id]");
  if (span && getSelection().isCollapsed) jumpToDefinition(span);
});
onKey("Enter", ({ target }) => target.matches(".rows [data-id]") && jumpToDefinition(target));
