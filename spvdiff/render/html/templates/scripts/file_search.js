// Filtering a triage by path, id, edit, verdict, outcome and tick.
// Whatever is about hidden files alone is hidden too.
const MOST_FOUND = 10;
const SHORTEST_ID = 4; // digits; fewer would find ids by chance

const plainPath = (text) => text.toLowerCase().replaceAll("\\", "/");
const pathsOf = (file) => plainPath(file.querySelector(".path").textContent).split(" → ");
// The files that an element is about. A file is about itself.
const filesOf = (element) => element.dataset.files?.split(" ").map((number) => byId(`f${number}`)) ?? [element];

// As with `--include`, a glob matches a file or a folder above it: by name, or by path if it has a `/`.
function globTest(glob) {
  const PIECES = { "**/": "(.*/)?", "*": glob.includes("/") ? ".*" : "[^/]*", "?": "[^/]" };
  const source = glob.replace(/^\.?\/|\/$/g, "").replace(/\*\*\/|\[[^\]]+\]|\W/g, (piece) =>
    PIECES[piece] ?? (piece.length > 1 ? piece.replace("[!", "[^") : `\\${piece}`),
  );
  try {
    const pattern = new RegExp(`${glob.includes("/") ? "^" : "(^|/)"}${source}($|/)`);
    return (path) => pattern.test(path);
  } catch {
    return () => false; // a range such as `[z-a]`
  }
}

// A word is a part of a path, a glob, or the start of the id of a group, an edit or a breaking change.
function wordTest(word) {
  const matchesGlob = /[*?[]/.test(word) ? globTest(word) : () => false;
  const startsId = (id) => word.length >= SHORTEST_ID && id.startsWith(word);
  const idsOf = ({ dataset }) => [dataset.ids, dataset.edits].join(" ").split(" ");
  return (file, path) => path.includes(word) || matchesGlob(path) || idsOf(file).some(startsId);
}

// The files that every word fits, and the one that a longer path ends in, as in a `+++` line.
function filesNamed(typed, files) {
  const text = plainPath(typed).trim().replace(/^(\+\+\+|---|==) +|\t.*/g, "").replace(/^["']|["']$/g, "");
  const tests = text.replace(/--(group|edit|reviewed|allow|include)[ =]/g, "").split(/\s+/).map(wordTest);
  const isEnd = (path) => text.endsWith(`/${path}`) || text.endsWith(`:${path}`);
  const [longest] = files.flatMap(pathsOf).filter(isEnd).sort((a, b) => b.length - a.length);
  return files.filter((file) => pathsOf(file).some((path) => path === longest || tests.every((test) => test(file, path))));
}

// Hides an element that stands for no file that is shown, and otherwise corrects its count.
function narrow(element, files) {
  const shown = files.filter((file) => !file.hidden).length;
  element.hidden = !shown;
  const count = element.querySelector(".count");
  if (count?.closest("[data-files], .files") !== element) return;
  count.dataset.whole ??= count.textContent;
  count.textContent = (shown < files.length ? `${thousands(shown)} of ` : "") + count.dataset.whole;
}

// The first matches stand right under the search box, since their groups may be far below.
function listFound(files) {
  const items = files.slice(0, MOST_FOUND).map((file) => {
    const item = made("li");
    const what = file.closest(".group")?.querySelector(".title").textContent ?? file.dataset.verdict;
    const link = made("a", { href: `#${file.id}`, textContent: file.querySelector(".path").textContent });
    item.append(link, " ", made("span", { className: "quiet", textContent: what, title: what }));
    return item;
  });
  const left = files.length - items.length;
  if (left) items.push(made("li", { textContent: `and ${plural(left, "more file")} below` }));
  if (!files.length) items.push(made("li", { textContent: "No file matches." }));
  byId("found").replaceChildren(...items);
}

// A new tick hides nothing until the filter changes, so that no other box slips under the pointer.
function filterFiles() {
  const { path, edit, verdict, ticks } = filter.elements;
  const files = all(".file");
  const named = new Set(filesNamed(path.value, files));
  for (const file of files) {
    const hasEdit = ["", ...editsOf(file)].includes(edit.value);
    const hasVerdict = ["", file.dataset.verdict, file.dataset.outcome].includes(verdict.value);
    const hasTick = !ticks.value || (file.closest(".group") && isTicked(file) === (ticks.value === "ticked"));
    file.hidden = !(named.has(file) && hasEdit && hasVerdict && hasTick);
  }
  for (const element of all("[data-files]")) narrow(element, filesOf(element));
  const hasText = Boolean(path.value.trim());
  for (const list of all(".files")) {
    narrow(list, all(".file", list));
    if (hasText || ticks.value) openForSearch(list);
  }
  const shown = files.filter((file) => !file.hidden);
  byId("found").hidden = !hasText && shown.length > 0;
  if (byId("found").hidden) byId("found").replaceChildren();
  else listFound(shown);
  const counted = `${thousands(shown.length)} of ${plural(files.length, "file")}`;
  filter.querySelector("output").value = isFiltered() ? counted : "";
}

if (byId("found")) {
  filter.addEventListener("filter", filterFiles);
  filter.addEventListener("submit", () => byId("found").querySelector("a")?.focus());
}
