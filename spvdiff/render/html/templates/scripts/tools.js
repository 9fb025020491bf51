// The header's tools: stepping through the changes, switching the view, and unfolding.
const isShown = (row) =>
  !row.closest("[hidden], .file:not([open]), .files:not([open])") &&
  (!row.closest(".view") || Boolean(row.closest(".instructions")) === viewSwitch.checked);

// By the order of the page, since a section that is far away has no true position yet.
function step(forwards, selector = ".change:not(.change + .change)") {
  const from = currentPlace();
  const rows = all(selector).filter(isShown);
  const lies = (row, way) => from.compareDocumentPosition(row) & way;
  const isNext = (row) =>
    !from || lies(row, Node.DOCUMENT_POSITION_FOLLOWING) || (row === from && !from.matches(".here"));
  const row = forwards
    ? rows.find(isNext)
    : from && rows.findLast((other) => lies(other, Node.DOCUMENT_POSITION_PRECEDING));
  if (row) {
    setAddress(`#${row.id}`);
    goTo(row);
  }
  return row;
}

let placeBeforeSwitching, topBeforeSwitching;
function notePlace() {
  placeBeforeSwitching = currentPlace();
  topBeforeSwitching = placeBeforeSwitching?.getBoundingClientRect().top;
}

// The other view opens at the same function.
function afterSwitching(place) {
  if (!place || !scrollY) return;
  const part = place.closest(".view .part");
  if (!part) return hold(place, Math.max(topBeforeSwitching, topFor(place)));
  const name = (section) => section.querySelector("h3").textContent;
  const other = all(".view", part.closest(".view").parentElement).find((view) => !view.contains(part));
  const twin = all(".part", other).find((section) => name(section) === name(part)) ?? other;
  hold(twin, topFor(twin));
}

function toggleFolds(button) {
  const open = button.textContent === "Unfold all";
  const seen = currentPlace();
  const place = (!open && seen?.closest(".fold")) || seen;
  const top = place && Math.max(place.getBoundingClientRect().top, headerBottom());
  all(".fold").forEach((fold) => (fold.open = open));
  button.textContent = open ? "Fold all" : "Unfold all";
  if (place && scrollY) hold(place, top);
}

byId("tools").hidden = !document.querySelector(".change");
byId("next").onclick = () => step(true);
byId("previous").onclick = () => step(false);
byId("unfold").onclick = ({ target }) => toggleFolds(target);
onKey("n", () => step(true));
onKey("p", () => step(false));
if (viewSwitch) {
  viewSwitch.parentElement.addEventListener("pointerdown", notePlace);
  viewSwitch.addEventListener("keydown", notePlace);
  viewSwitch.addEventListener("change", () => afterSwitching(placeBeforeSwitching));
  onKey("v", () => {
    notePlace();
    viewSwitch.click();
  });
}
