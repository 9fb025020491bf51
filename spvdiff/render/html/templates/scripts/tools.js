// The header's tools: stepping through the changes, and unfolding.
const STOPS = ".change:not(.change + .change), .odd .file:not(:has(.change))";

// An odd file counts even while it is closed, since nothing else stands for it.
const isShown = (row) =>
  !row.closest("[hidden], :not(.odd) > .file:not([open]), .files:not([open])") && !isInOtherView(row);

// These go by the order of the page, since a section that is far away has no true position yet.
function following(rows) {
  const from = currentPlace();
  const isLater = (row) => from.compareDocumentPosition(row) & Node.DOCUMENT_POSITION_FOLLOWING;
  return rows.find((row) => !from || isLater(row) || (row === from && from !== markedPlace()));
}

function preceding(rows) {
  const from = currentPlace();
  return from && rows.findLast((row) => from.compareDocumentPosition(row) & Node.DOCUMENT_POSITION_PRECEDING);
}

function step(choose, { keepsFocus = false } = {}) {
  const row = choose(all(STOPS).filter(isShown));
  if (!row) return;
  setAddress(`#${row.id}`);
  goTo(row);
  if (!keepsFocus) moveFocus(row);
}

const isAllUnfolded = () => document.querySelector(".fold") && !document.querySelector(".fold:not([open])");
const nameUnfoldButton = () => (byId("unfold").textContent = isAllUnfolded() ? "Fold all" : "Unfold all");

function toggleFolds() {
  const open = byId("unfold").textContent === "Unfold all";
  const seen = currentPlace();
  const place = (!open && seen?.closest(".fold")) || seen;
  const top = place && Math.max(place.getBoundingClientRect().top, headerBottom());
  all(".fold").forEach((fold) => (fold.open = open));
  nameUnfoldButton();
  if (place && scrollY) hold(place, top);
}

byId("tools").hidden = !document.querySelector(STOPS);
byId("next").onclick = () => step(following, { keepsFocus: true });
byId("previous").onclick = () => step(preceding, { keepsFocus: true });
byId("unfold").onclick = toggleFolds;
onKey("n", () => step(following));
onKey("p", () => step(preceding));
