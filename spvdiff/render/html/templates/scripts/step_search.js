// Searching a series by the names of its passes and the text of its changed lines.
function searchSteps() {
  const wanted = filter.elements.text.value.trim().toLowerCase();
  const has = (element) => element.textContent.toLowerCase().includes(wanted);
  all(".match").forEach((row) => row.classList.remove("match"));
  for (const line of wanted ? all(".rows :is(del, ins)").filter(has) : []) {
    line.closest(ROWS).classList.add("match");
  }
  const items = all("#steps li");
  for (const item of items) {
    const section = byId(`step-${item.value}`);
    item.hidden = !has(item.firstElementChild) && !section?.querySelector(".match");
    if (section) section.hidden = item.hidden;
  }
  const shown = items.filter((item) => !item.hidden).length;
  filter.querySelector("output").value = wanted ? `${shown} of ${plural(items.length, "step")}` : "";
}

// After the last match comes the first. If only the other view has any, that view is shown.
function goToNextMatch() {
  if (step(true, ".match")) return;
  const matches = all(".match");
  const first = matches.find(isShown) ?? matches[0];
  if (first) visit(first);
}

if (byId("steps")) {
  filter.addEventListener("filter", searchSteps);
  filter.addEventListener("submit", goToNextMatch);
}
