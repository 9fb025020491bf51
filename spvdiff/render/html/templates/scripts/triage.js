// Filtering a triage by path, edit and verdict.
function filterFiles({ elements: { path, edit, verdict }, lastElementChild: count }) {
  const wanted = path.value.toLowerCase();
  for (const file of all(".file")) {
    file.hidden = !(
      file.querySelector("code").textContent.toLowerCase().includes(wanted) &&
      file.dataset.edits.includes(edit.value) &&
      [file.dataset.verdict, ""].includes(verdict.value)
    );
  }
  const isFiltered = Boolean(wanted || edit.value || verdict.value);
  for (const list of all(".files")) {
    const section = list.closest(".group") ?? list;
    section.hidden = !list.querySelector(".file:not([hidden])");
    list.open = Boolean(wanted) || (list.open && isFiltered);
    const row = document.querySelector(`#index a[href="#${section.id}"]`)?.closest("tr");
    if (row) row.hidden = section.hidden;
  }
  const shown = all(".file:not([hidden])").length;
  count.textContent = isFiltered ? `${shown} of ${all(".file").length} files` : "";
}

if (byId("index")) filter.addEventListener("filter", () => filterFiles(filter));
