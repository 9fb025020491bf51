// Switching between statements and instructions, and staying on the line.
const NEAR = 20; // rows

const isInOtherView = (element) => {
  const view = element.closest(".view");
  return Boolean(view) && view.matches(".instructions") !== viewSwitch.checked;
};

// The same function in the other view, or else the start of that view.
function twinSection(part) {
  const view = part.closest(".view");
  const other = view.matches(".statements") ? view.nextElementSibling : view.previousElementSibling;
  const name = (section) => section.querySelector("h3").textContent;
  return all(".part", other).find((section) => name(section) === name(part)) ?? other;
}

// A statement lists the rows of its instructions, the changed ones first. A row that has no twin,
// such as a label, takes that of a row just below it.
function twinRow(row) {
  const part = row.closest(".part");
  const twins = new Map();
  for (const statement of all("[data-instructions]", part.closest(".view").parentElement).reverse()) {
    const instructions = statement.dataset.instructions.split(" ");
    twins.set(statement.id, instructions[0]);
    for (const id of instructions) twins.set(id, statement.id);
  }
  const rows = all(ROWS, part);
  const start = rows.indexOf(row);
  const nearest = rows.slice(start, start + NEAR).find(({ id }) => twins.has(id));
  return nearest && byId(twins.get(nearest.id));
}

// Where a link leads. It changes the view only for a line that this view does not have.
function inThisView(element) {
  if (!isInOtherView(element)) return element;
  return element.matches(".part") ? twinSection(element) : (twinRow(placeOf(element)) ?? element);
}

let beforeSwitching = {};
let lastSwitch = {}; // switching back returns there, though statements may share an instruction

function notePlace() {
  const seen = currentPlace();
  const place = seen?.matches(".fold > summary") ? (atTheTop(ROWS) ?? seen) : seen;
  beforeSwitching = { place, top: place?.getBoundingClientRect().top, isAtTop: !scrollY };
}

function afterSwitching({ place, top, isAtTop }) {
  const isMarked = place?.matches(".here");
  if (!place || (isAtTop && !isMarked)) return;
  const part = place.closest(".view .part");
  if (!part) return hold(place, Math.max(top, topFor(place)));
  const twin = lastSwitch.to === place ? lastSwitch.from : (place.matches(ROWS) && twinRow(place)) || twinSection(part);
  lastSwitch = { from: place, to: twin };
  reveal(twin);
  if (isMarked) {
    const edit = editAtHand();
    markPlace(twin);
    showEditAtHand(edit);
    if (twin.id) setAddress(`#${twin.id}`);
    if (document.activeElement !== viewSwitch) moveFocus(twin);
  }
  hold(twin, twin.matches(ROWS) ? top : topFor(twin));
}

if (viewSwitch) {
  viewSwitch.parentElement.addEventListener("pointerdown", notePlace);
  viewSwitch.addEventListener("keydown", notePlace);
  viewSwitch.addEventListener("change", () => afterSwitching(beforeSwitching));
  onKey("v", () => {
    notePlace();
    viewSwitch.click();
  });
}
