// The ticks of a review, and which files they take.
//
// All that is kept is which edits are ticked in which files. A file is ticked when all its edits
// are, and every box is drawn from that. No box changes a file that the filter hides.
const savedTicks = stored("localStorage");
let tickedEdits = new Map(); // by a file's id

const editsOf = (file) => (file.dataset.edits ?? "").split(" ");
const tickedIn = (file) => tickedEdits.get(file.id) ?? [];
const isTicked = (file) => tickedIn(file).length === editsOf(file).length;

// The files that a box stands beside, and the edits that it stands for in one of them.
const filesBeside = (box) => filesOf(box.closest("[data-files], .file")).filter((file) => !file.hidden);
const editsFor = (box, file) => (box.dataset.edit ? [box.dataset.edit] : editsOf(file));
// The markup says which kinds of box may take a file. Only its own takes an odd one.
const mayTake = (box, file) => file.dataset.takenBy?.split(" ").includes(box.dataset.kind);

// Unticking also drops the files that the box would not take, so that it leaves none behind.
function setTick(box) {
  for (const file of filesBeside(box)) {
    const edits = editsFor(box, file);
    const others = tickedIn(file).filter((edit) => !edits.includes(edit));
    if (box.checked && mayTake(box, file)) tickedEdits.set(file.id, [...others, ...edits]);
    if (!box.checked) tickedEdits.set(file.id, others);
    if (!tickedIn(file).length) tickedEdits.delete(file.id);
  }
}

function showTick(box) {
  const isSet = (file) => editsFor(box, file).every((edit) => tickedIn(file).includes(edit));
  const beside = filesBeside(box);
  const files = beside.filter((file) => mayTake(box, file));
  box.disabled = !files.length;
  box.checked = files.length > 0 && files.every(isSet);
  box.indeterminate = !box.checked && beside.some(isSet);
  const takes = box.closest("tr, label")?.querySelector(".takes");
  const isTaken = (file) => editsOf(file).every((edit) => [...editsFor(box, file), ...tickedIn(file)].includes(edit));
  if (takes) takes.textContent = thousands(files.filter(isTaken).length);
}

function showProgress() {
  const files = all(".group .file");
  const odd = all(".odd .file");
  const ticked = files.filter(isTicked);
  const hidden = ticked.filter((file) => file.hidden).length;
  const told = [`${thousands(ticked.length)} of ${plural(files.length, "changed file")}`];
  if (odd.length) told.push(`${thousands(odd.filter(isTicked).length)} of ${plural(odd.length, "odd file")}`);
  const beyond = hidden ? `. The filter hides ${plural(hidden, "ticked file")}.` : "";
  review.querySelector("output").value = `Ticked: ${told.join(", ")}${beyond}`;
  Object.assign(review.querySelector("progress"), { max: files.length, value: ticked.length });
  byId("untick").hidden = !tickedEdits.size;
  showCommand(ticked);
}

function showTicks() {
  all(".tick").forEach(showTick);
  showProgress();
}

function saveTicks() {
  byId("unsaved").hidden = savedTicks.write(tickedEdits.size ? [...tickedEdits] : null);
  showTicks();
}

function loadTicks() {
  tickedEdits = new Map(savedTicks.read());
  showTicks();
}

// The file that has the focus or is being read. It is marked, so that the reader sees which it was.
function tickCurrentFile() {
  const focused = isInWindow(document.activeElement) && document.activeElement.closest(".file");
  const file = focused || currentPlace()?.closest(".file");
  const box = file?.querySelector('.tick[data-kind="file"]');
  if (!box) return;
  if (!file.contains(markedPlace())) markPlace(file);
  box.click();
}

if (review) {
  onKey("x", tickCurrentFile);
  document.addEventListener("change", ({ target }) => {
    if (!target.matches(".tick")) return;
    setTick(target);
    saveTicks();
  });
  byId("untick").onclick = () => {
    if (!confirm("Remove every tick?")) return;
    tickedEdits.clear();
    saveTicks();
  };
  filter.addEventListener("filter", showTicks);
  addEventListener("storage", ({ key }) => key === savedTicks.name && loadTicks()); // in another tab
  addEventListener("pageshow", ({ persisted }) => persisted && byId("unsaved").hidden && loadTicks());
  loadTicks();
}
