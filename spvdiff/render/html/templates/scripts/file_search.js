// Filtering a triage by path, edit and verdict. Whatever is about hidden files alone is hidden too.
const MOST_FOUND = 10;

const plainPath = (text) => text.toLowerCase().replaceAll("\\", "/");
const pathsOf = (file) => plainPath(file.querySelector(".path").textContent).split(" → ");
// The files that an element is about. A file is about itself.
const filesOf = (element) => element.dataset.files?.split(" ").map((number) => byId(`f${number}`)) ?? [element];

// The files whose path has every word, and the one that a longer path ends in, as in a `+++` line.
function filesNamed(typed, files) {
  const text = plainPath(typed).trim().replace(/^(\+\+\+|---|==) +|\t.*/g, "").replace(/^["']|["']$/g, "");
  const words = text.split(/\s+/);
  const isEnd = (path) => text.endsWith(`/${path}`) || text.endsWith(`:${path}`);
  const [longest] = files.flatMap(pathsOf).filter(isEnd).sort((a, b) => b.length - a.length);
  const isNamed = (path) => path === longest || words.every((word) => path.includes(word));
  return files.filter((file) => pathsOf(file).some(isNamed));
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

// A search opens the lists of files, and its end closes those that it opened.
const openedBySearch = new Set();
function openList(list, isSearching) {
  if (isSearching && !list.open) openedBySearch.add(list);
  if (isSearching) list.open = true;
  else if (openedBySearch.delete(list)) list.open = false;
}

// The first matches stand right under the search box, since their groups may be far below.
function listFound(files) {
  const made = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const items = files.slice(0, MOST_FOUND).map((file) => {
    const item = made("li");
    const what = file.closest(".group")?.querySelector(".title").textContent ?? file.dataset.verdict;
    const link = made("a", { href: `#${file.id}`, textContent: file.querySelector(".path").textContent });
    item.append(link, " ", made("span", { className: "quiet", textContent: what }));
    return item;
  });
  const left = files.length - items.length;
  if (left) items.push(made("li", { textContent: `and ${plural(left, "more file")} below` }));
  if (!files.length) items.push(made("li", { textContent: "No file matches." }));
  byId("found").replaceChildren(...items);
}

function filterFiles() {
  const { path, edit, verdict } = filter.elements;
  const files = all(".file");
  const named = new Set(filesNamed(path.value, files));
  for (const file of files) {
    const hasEdit = !edit.value || file.dataset.edits?.split(" ").includes(edit.value);
    file.hidden = !(named.has(file) && hasEdit && [file.dataset.verdict, ""].includes(verdict.value));
  }
  for (const element of all("[data-files]")) narrow(element, filesOf(element));
  const isSearching = Boolean(path.value.trim());
  for (const list of all(".files")) {
    narrow(list, all(".file", list));
    openList(list, isSearching);
  }
  const shown = files.filter((file) => !file.hidden);
  listFound(shown);
  byId("found").hidden = !isSearching && shown.length > 0;
  const counted = `${thousands(shown.length)} of ${plural(files.length, "file")}`;
  filter.querySelector("output").value = isFiltered() ? counted : "";
}

if (byId("found")) {
  filter.addEventListener("filter", filterFiles);
  filter.addEventListener("submit", () => byId("found").querySelector("a")?.focus());
}
