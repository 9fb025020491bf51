// Searching a series by the numbers and names of its passes, and the text of its changed lines.
const MATCHES = ".group.match, .chunk > :has(.match)";

// Marks the changed lines that have the text, and opens a statement if only its instructions do.
function markLines(has) {
  const lines = all(".rows :is(del, ins)").filter(has);
  lines.forEach((line) => line.classList.add("match"));
  for (const line of lines) {
    const statement = line.closest("details.statement");
    if (statement && !statement.firstElementChild.querySelector(".match")) openForSearch(statement);
    if (line.closest(".fold")) openForSearch(line.closest(".fold"));
  }
}

function searchSteps() {
  const wanted = filter.elements.text.value.trim().toLowerCase();
  const has = (element) => element.textContent.toLowerCase().includes(wanted);
  const items = all("#steps li");
  const numbered = items.find((item) => wanted.replace(/^(step *|#)|\.$/g, "") === String(item.value));
  all(".match").forEach((match) => match.classList.remove("match"));
  if (wanted && !numbered) markLines(has);
  for (const item of items) {
    const section = byId(`step-${item.value}`);
    const isNamed = numbered ? item === numbered : has(item.firstElementChild);
    item.hidden = !isNamed && !section?.querySelector(".match");
    if (section) section.hidden = item.hidden;
    if (wanted && isNamed) [item, section].forEach((element) => element?.classList.add("match"));
  }
  const shown = items.filter((item) => !item.hidden).length;
  filter.querySelector("output").value = wanted ? `${shown} of ${plural(items.length, "step")}` : "";
}

// After the last match comes the first. If only the other view has any, that view is shown.
function goToNextMatch() {
  const matches = all(MATCHES);
  const shown = matches.filter(isShown);
  const match = (scrollY || markedPlace() ? following(shown) : null) ?? shown[0] ?? matches[0];
  if (!match) return;
  beginSearch();
  goTo(match);
  setAddress(`#${match.id}`, snapshot());
}

if (byId("steps")) {
  filter.addEventListener("filter", searchSteps);
  filter.addEventListener("submit", goToNextMatch);
}
