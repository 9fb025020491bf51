// Where an edit's link leads to its example, the edit and its tick stand above the marked line.
const editAtHand = () => byId("edit-at-hand")?.dataset.edit;

function showEditAtHand(edit) {
  const row = edit && byId(`edit-${edit}`);
  const place = markedPlace();
  if (!row || !place) return;
  const label = made("label", { id: "edit-at-hand" });
  Object.assign(label.dataset, { edit, files: row.dataset.files });
  const tick = row.querySelector(".tick")?.cloneNode();
  label.append(tick ?? "", ` Edit ${edit} `, made("span", { className: "name", textContent: row.querySelector("a").textContent }));
  if (tick) {
    const rule = `of its ${plural(filesOf(row).length, "file")}: those with no other edit to tick, and not odd`;
    label.append(made("br"), "The tick takes ", made("span", { className: "takes" }), ` ${rule}.`);
    showTick(tick);
  }
  if (place.matches("details.file")) place.firstElementChild.after(label);
  else place.before(label);
}

function followEdit(edit) {
  showEditAtHand(edit);
  if (markedPlace().matches(ROWS)) hold(byId("edit-at-hand"), readingLine());
}
