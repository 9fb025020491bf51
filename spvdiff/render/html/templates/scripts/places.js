// Going to a place in the page, and staying there while the page changes around it.
const FILE_HEADING = ".file[open] > summary";

const headerBottom = () => document.querySelector("header").getBoundingClientRect().bottom;
// Where a row is put: some way down the window, and clear of the headings that stay in view.
const readingLine = () => Math.max(innerHeight * 0.3, headerBottom() + 120);
// Where a section or a file is put: below the header, and any heading that stays in view.
const topFor = (element) => headerBottom() + 8 + parseFloat(getComputedStyle(element).scrollMarginTop);

const placeOf = (element) => element.closest(ROWS) ?? element;
const markedPlace = () => document.querySelector(".here");

// Shows a row or a section, whichever view, fold, graph or filter hides it.
function reveal(element) {
  if (element.closest("[hidden]")) setFilter([]);
  if (isInOtherView(element)) viewSwitch.checked = !viewSwitch.checked;
  all(".enlarge :checked").forEach((box) => (box.checked = false));
  if (element.matches("details:not(.statement)")) element.open = true;
  for (let inner = element; inner.parentElement; inner = inner.parentElement) {
    if (inner.parentElement.matches("details") && !inner.matches("summary")) inner.parentElement.open = true;
  }
}

function goTo(element) {
  const place = placeOf(element);
  reveal(element);
  markPlace(place);
  hold(place, place.matches(ROWS) ? readingLine() : topFor(place));
}

function markPlace(place) {
  markedPlace()?.classList.remove("here");
  byId("edit-at-hand")?.remove();
  place?.classList.add("here");
}

// Tab then goes on from the element.
function moveFocus(element) {
  const target = element.matches("details") ? element.firstElementChild : element;
  if (!target.matches("summary, a, input")) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

function isInWindow(element) {
  const box = element?.checkVisibility() && element.getBoundingClientRect();
  return Boolean(box) && box.top >= 0 && box.top < innerHeight;
}

// What is laid out late changes the page's height, so the place is found again for a few frames.
let held = null;
function hold(element, top, frames = 3) {
  held = element;
  element.scrollIntoView();
  scrollBy(0, element.getBoundingClientRect().top - top);
  if (frames) requestAnimationFrame(() => held === element && hold(element, top, frames - 1));
}

function scrollToTop() {
  held = null;
  scrollTo(0, 0);
}

// The first element of this kind from the top of the window. A heading may be stuck over it.
function atTheTop(selector) {
  for (let y = headerBottom() + 1; y < innerHeight; y += 16) {
    const layers = document.elementsFromPoint(innerWidth / 2, y).filter((element) => !element.closest(`${FILE_HEADING}, thead`));
    const found = layers.map((element) => element.closest(selector)).find(Boolean);
    if (found) return found;
  }
  return null;
}

// The marked place while it is in view, and otherwise what is at the top of the window.
function currentPlace() {
  if (isInWindow(markedPlace())) return markedPlace();
  return atTheTop(`${ROWS}, .fold > summary, .file > summary, .group > p`);
}

// A file's heading wraps, and the headings of its diff stay in view below it.
const headingSizes = new ResizeObserver((entries) => {
  const heights = entries.filter(({ target }) => target.matches(FILE_HEADING)).map(({ target }) => [target, target.offsetHeight]);
  for (const [heading, height] of heights) heading.parentElement.style.setProperty("--heading", `${height}px`);
});
all(".file > summary").forEach((heading) => headingSizes.observe(heading));

// A file that is closed from far down its diff would take the reader's place with it.
document.addEventListener("click", ({ target }) => {
  const heading = target.closest(FILE_HEADING);
  if (!heading || target.closest("a, input")) return;
  const top = Math.max(heading.getBoundingClientRect().top, topFor(heading));
  requestAnimationFrame(() => hold(heading, top));
});
addEventListener("wheel", () => (held = null), { passive: true });
