// The ticks of a review, and the one command that accepts the ticked files.
//
// A file is ticked by hand, with its group, or by the ticks of all its edits. The markup says which
// of the last two may take it: neither takes an odd file, and every file that differs is odd.
const LONGEST_COMMAND = 8000; // characters; cmd.exe takes little more

const review = byId("review");
const savedTicks = stored("localStorage");
let tickedEdits = new Set();
let byHand = new Map(); // a file's id to true, or to false if it is kept back from its edits

const followsItsEdits = (file) =>
  "followsEdits" in file.dataset && file.dataset.edits.split(" ").every((id) => tickedEdits.has(id));
const isTicked = (file) => byHand.get(file.id) ?? followsItsEdits(file);
const usualFiles = (group) => all(".file[data-follows-group]", group);

// The files that a tick of a file or of a group stands for. It takes none that the filter hides.
function filesOf({ dataset }) {
  if (dataset.file) return [byId(dataset.file)];
  return usualFiles(byId(`group-${dataset.group}`)).filter((file) => !file.hidden);
}

function setTick(box) {
  const edit = box.dataset.edit;
  if (edit && box.checked) tickedEdits.add(edit);
  else if (edit) tickedEdits.delete(edit);
  for (const file of edit ? [] : filesOf(box)) {
    if (box.checked || followsItsEdits(file)) byHand.set(file.id, box.checked);
    else byHand.delete(file.id);
  }
}

// The flags for a group's ticked files. Each choice ends in the digest of the bytes on this page.
function choicesIn(group) {
  const usual = usualFiles(group);
  const isWhole = usual.length > 0 && usual.every(isTicked);
  const singles = all(".file", group).filter((file) => isTicked(file) && !(isWhole && "followsGroup" in file.dataset));
  return [...(isWhole ? [group] : []), ...singles].map((chosen) => chosen.dataset.choice);
}

function acceptCommand(ticked) {
  const { start, end } = review.dataset;
  if (!start || !ticked.length) return "";
  const deleting = ticked.some((file) => "deletes" in file.dataset) ? "--delete" : "";
  const spelled = (choices) => [start, ...choices, deleting, end].filter(Boolean).join(" ");
  const choices = all(".group").flatMap(choicesIn);
  const byDigest = (choice) => choice.replace(/^--file \S+ --expect (\w+)$/, "--file $1 --expect $1");
  return spelled(spelled(choices).length > LONGEST_COMMAND ? choices.map(byDigest) : choices);
}

function showTicks() {
  for (const box of all(".tick")) {
    const states = box.dataset.edit ? [tickedEdits.has(box.dataset.edit)] : filesOf(box).map(isTicked);
    box.checked = states.length > 0 && states.every(Boolean);
    box.indeterminate = !box.checked && states.some(Boolean);
    box.disabled = !states.length;
  }
  const files = all(".group .file");
  const ticked = files.filter(isTicked);
  const odd = all(".odd .file");
  const counts = [
    [ticked.length, files.length, "changed file"],
    [odd.filter(isTicked).length, odd.length, "odd file"],
    [tickedEdits.size, all(".tick[data-edit]").length, "edit"],
  ];
  const told = counts.filter(([, total]) => total).map(([done, ...of]) => `${done.toLocaleString("en")} of ${plural(...of)}`);
  review.querySelector("output").value = `Ticked: ${told.join(", ")}`;
  Object.assign(review.querySelector("progress"), { max: files.length, value: ticked.length });
  byId("untick").hidden = !tickedEdits.size && !byHand.size;
  byId("accept").textContent = acceptCommand(ticked);
  byId("accept").parentElement.hidden = !byId("accept").textContent;
  review.querySelector(".copy").textContent = "Copy";
}

function saveTicks() {
  const ticks = tickedEdits.size || byHand.size ? { edits: [...tickedEdits], files: [...byHand] } : null;
  byId("unsaved").hidden = savedTicks.write(ticks);
  showTicks();
}

function loadTicks() {
  const ticks = savedTicks.read();
  [tickedEdits, byHand] = [new Set(ticks?.edits), new Map(ticks?.files)];
  showTicks();
}

if (review) {
  document.addEventListener("change", ({ target }) => {
    if (!target.matches(".tick")) return;
    setTick(target);
    saveTicks();
  });
  byId("untick").onclick = () => {
    if (!confirm("Remove every tick?")) return;
    [tickedEdits, byHand] = [new Set(), new Map()];
    saveTicks();
  };
  filter.addEventListener("filter", showTicks);
  addEventListener("storage", ({ key }) => key === savedTicks.name && loadTicks()); // in another tab
  addEventListener("pageshow", ({ persisted }) => persisted && byId("unsaved").hidden && loadTicks());
  loadTicks();
}
